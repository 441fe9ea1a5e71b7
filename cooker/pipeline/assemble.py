"""Assemble: a platform's tables and chunks, from the plan, the survey and the jobs' results."""

from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from msgspec import structs

import cooker
from cooker.package import filters
from cooker.package.contents import Contents, sort_keys
from cooker.package.format import Filter, Format
from cooker.package.manifest import Manifest
from cooker.package.repacking import repack
from cooker.package.spool import Spooled
from cooker.package.writer import joined_records
from cooker.pipeline.costs import measure_costs, start_view_searches
from cooker.pipeline.product import LoadedTerrain, Results
from cooker.pipeline.repack_jobs import repacked
from cooker.pipeline.survey import SurveyedTarget
from cooker.pipeline.tables import Tables
from cooker.project.target import Target


@dataclass(frozen=True)
class Assembly:
    """All that goes into one package. The first of the `chunks` are the tables."""

    target: Target
    manifest: Manifest
    chunks: list[Spooled]

    def contents(self, path: str) -> Contents:
        """Its records and tables as a reader would see them, with no file written."""
        records, tables = joined_records(self.chunks), self.chunks[0].place
        assert not isinstance(tables, tuple)

        def read(record: np.void) -> bytes:
            stored = bytes(tables[int(record["offset"]) :][: int(record["stored_bytes"])])
            return filters.decode(
                stored, Filter(int(record["filter"])), Format.RECORDS, 0, 0, int(record["decoded_bytes"])
            )

        return Contents(path, self.manifest, records.take(np.argsort(sort_keys(records))), read)


def assemble(terrain: LoadedTerrain, surveyed: SurveyedTarget, results: Results) -> Assembly:
    plan, target = terrain.plan, surveyed.target
    tables = Tables(plan, target, terrain.sources.space)
    by_product = {
        product: {recipe: results[recipe] for recipe in recipes}
        for product, recipes in surveyed.recipes.items()
    }
    for product, own in by_product.items():
        product.fill_tables(tables, own)
    packed, lens = repack(tables.pack(), target.packing), target.profile.lens
    manifest = Manifest(
        plan.name, target.name, cooker.__version__, tables.paint_facts, target.budget, target.advisory, lens
    )
    assembly = Assembly(target, manifest, [Spooled(packed.records, packed.data)])
    searches = start_view_searches(terrain, assembly.contents(str(plan.source)))
    started = [product.chunks(own) for product, own in by_product.items()]
    assembly.chunks.extend(repacked(list(chain(*started)), target.packing, terrain.runner))
    costs = measure_costs(terrain, assembly.contents(str(plan.source)), searches)
    heightmap = plan.locator.heightmap
    return replace(assembly, manifest=structs.replace(manifest, costs=costs, heightmap=heightmap))
