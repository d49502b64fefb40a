"""One field in the nominal ocean."""

from uwa_ray.montecarlo.field import gathered, solve_case
from uwa_ray.serve.budget import Budget
from uwa_ray.serve.datasets import chosen, encode, require_room
from uwa_ray.serve.inputs import Encoding, mapping_in
from uwa_ray.serve.replies import Reply
from uwa_ray.serve.services.base import Service
from uwa_ray.serve.services.scenarios import SAMPLE, read_scenario

_ADVICE = "Lower the frequency or the range, loosen solver.tolerance_db, or run `uwa-ray tl`"


class Fields(Service):
    def warm_up(self, budget: Budget) -> None:
        self.tl(budget, SAMPLE, Encoding())

    def tl(self, budget: Budget, body: bytes, encoding: Encoding) -> Reply:
        study = read_scenario(
            mapping_in(body),
            self.folders["data"],
            budget.advising(_ADVICE),
            self.limits.cells,
            lambda _, s: s,
        )
        fields = len(encoding.names) or 2 + 2 * study.complex_pressure
        require_room(study.cells * fields, encoding.format, self.limits)
        study.require_solves(0)
        field = gathered(study, "tl", [solve_case(study, case) for case in study.cases])
        names = chosen(field, encoding, map(str, field.data_vars))
        return encode(field, names, encoding.format, self.limits)
