"""One case in the nominal ocean, as a store's variables."""

from typing import Any

from uwa_ray.scenario.study import Case, Study


def nominal(study: Study, case: Case) -> tuple[dict[str, Any], str]:
    """A case's variables, and why it fell short of the tolerance if it did."""
    problem = study.problem(case)
    solution = study.solve(problem)
    values = {
        "tl": solution.tl,
        "valid": problem.within(study.solver.steepest_valid),
        "grid_error_db": solution.error,
        "grid_error_p95_db": solution.error_p95,
        "dr": solution.grid.dr,
        "dz": solution.grid.dz,
    }
    return values, solution.shortfall
