"""Survey: the little that needs the whole terrain, and from it the jobs that each platform needs."""

from dataclasses import dataclass

from cooker.pipeline.planning import PlannedTerrain
from cooker.pipeline.product import LoadedTerrain, Product, Recipe
from cooker.pipeline.products import product_types
from cooker.project.target import Target


@dataclass(frozen=True)
class SurveyedTarget:
    target: Target
    recipes: dict[Product, list[Recipe]]


def survey(planned: PlannedTerrain, terrain: LoadedTerrain) -> list[SurveyedTarget]:
    """Survey every product for every platform; return the targets that still need jobs."""
    complete: list[tuple[Target, list[Product]]] = []
    types = product_types(has_color=bool(terrain.sources.layers) or terrain.sources.color_map is not None)
    for target in terrain.plan.targets:
        products = [make(terrain, target) for make in types if target.stores(make.kinds[0])]
        finished = []
        for product in products:
            with planned.result.keeping_errors(target.name):
                planned.result.findings += product.survey()
                finished.append(product)
        if finished == products:
            complete.append((target, products))

    def needs_jobs(target: Target) -> bool:
        # A validation runs jobs only for the budgets, and then also if the platform has other errors.
        return (
            bool(target.budget or target.advisory)
            if terrain.runner.sizes_only
            else not planned.is_stopped(target)
        )

    return [
        SurveyedTarget(target, {product: list(product.recipes()) for product in products})
        for target, products in complete
        if needs_jobs(target)
    ]
