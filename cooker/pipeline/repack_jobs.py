"""The last jobs of a platform that stores its chunks otherwise than jobs make them.

So platforms share all their other jobs, whatever their compression.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from cooker.package.chunks import Chunks
from cooker.package.repacking import Packing, repack
from cooker.package.spool import Spooled
from cooker.pipeline.job import JobResult
from cooker.pipeline.running.runner import Runner, Task
from cooker.terrain.arrays import Array, Bytes


@dataclass(frozen=True)
class RepackJob:
    records: Array
    data: Bytes
    packing: Packing

    def run(self, sizes_only: bool) -> JobResult:
        return JobResult(repack(Chunks(self.records, self.data.data), self.packing))


def repacked(batches: list[Spooled], packing: Packing, runner: Runner) -> list[Spooled]:
    if packing == Packing() or runner.sizes_only:
        return batches

    def job(batch: Spooled) -> RepackJob:
        length = int((batch.records["offset"] + batch.records["stored_bytes"]).max())
        return RepackJob(batch.records, np.frombuffer(runner.spool.read(batch, 0, length), np.uint8), packing)

    # The records hold each chunk's length and checksum, by which a session knows it, as a part's name does.
    tasks = (
        Task("repacking", partial(job, batch), question=(packing, batch.records.tobytes()))
        for batch in batches
        if len(batch.records)
    )
    return [result.chunks for result in runner.run("Repacking", tasks)]
