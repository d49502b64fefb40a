"""What is trained of the language stage: the tokens that stand before the model's own words.

They are the encoder's evidence and the environment's priors; the question, after which the model
scores `noise` against `target`; and the calibrated verdict with what was measured, after which it
writes.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from uwa_ray.detection import explanation
from uwa_ray.detection.encoder import TOKENS
from uwa_ray.detection.language.pretrained import Pretrained, pretrained
from uwa_ray.detection.report import Finding
from uwa_ray.ocean.environment import Environment

_PRIORS, _FACT_TOKENS = 4, 6


class Prompts(NamedTuple):
    evidence: Tensor
    priors: Tensor
    facts: Tensor
    """The verdict, whether the lines are strong, and which places are known."""


def priors_of(section: Environment | None) -> list[float]:
    """Whether the sea is known, and its depth: at the array, on average and at its shallowest."""
    if section is None:
        return [0.0] * _PRIORS
    depths = section.bathymetry.depth.clip(1)
    return [1.0, *np.tanh(np.log([depths[0], depths.mean(), depths.min()]) - np.log(1000))]


def facts_of(finding: Finding) -> list[float]:
    known = explanation.measured(finding)
    flags = [
        finding.present,
        explanation.is_strong(finding),
        *(each in known for each in explanation.PLACES),
    ]
    return [float(each) for each in flags]


class Projection(nn.Module):
    def __init__(self, name: str, inputs: int, width: int) -> None:
        super().__init__()
        self.name = name
        size = self.language.size
        self.evidence = nn.Sequential(
            nn.LayerNorm(inputs), nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, size)
        )
        self.places = nn.Parameter(torch.randn(TOKENS + 1, size) / 2)
        self.priors = nn.Linear(_PRIORS, size, bias=False)
        self.facts = nn.Linear(2 + len(explanation.PLACES), _FACT_TOKENS * size)

    @property
    def language(self) -> Pretrained:
        """Not a part of this module, so that it is neither trained nor saved."""
        return pretrained(self.name)

    def _asking(self, prompts: Prompts) -> Tensor:
        soft = torch.cat([self.evidence(prompts.evidence), self.priors(prompts.priors)[:, None]], 1)
        question = self.language.embedded(torch.tensor(self.language.question, device=soft.device))
        return torch.cat(
            [self.language.scale * (soft + self.places), question.expand(len(soft), -1, -1)], 1
        )

    def _telling(self, prompts: Prompts) -> Tensor:
        verdicts = torch.tensor(self.language.verdicts, device=prompts.facts.device)[
            prompts.facts[:, :1].long()
        ]
        facts = self.language.scale * self.facts(2 * prompts.facts - 1).unflatten(
            1, (_FACT_TOKENS, -1)
        )
        return torch.cat([self._asking(prompts), self.language.embedded(verdicts), facts], 1)

    def _odds(self, logits: Tensor) -> Tensor:
        noise, target = logits[:, self.language.verdicts].float().unbind(1)
        return target - noise

    def odds(self, prompts: Prompts) -> Tensor:
        """The logarithm of those of `target`."""
        return self._odds(
            self.language.model(
                inputs_embeds=self._asking(prompts), logits_to_keep=1, use_cache=False
            ).logits[:, -1]
        )

    def forward(self, prompts: Prompts, words: Tensor) -> tuple[Tensor, Tensor]:
        """Those log odds, and the logits for each of `words`."""
        given = torch.cat(
            [self._telling(prompts), self.language.embedded(words[:, :-1].clamp(min=0))], 1
        )
        kept = words.shape[1] + _FACT_TOKENS + 1
        logits = self.language.model(
            inputs_embeds=given, logits_to_keep=kept, use_cache=False
        ).logits
        return self._odds(logits[:, 0]), logits[:, -words.shape[1] :]

    @torch.inference_mode()
    def write(self, prompts: Prompts) -> list[str]:
        tokenizer, given = self.language.tokenizer, self._telling(prompts)
        ends: Any = {"eos_token_id": tokenizer.eos_token_id, "pad_token_id": tokenizer.eos_token_id}
        mask = torch.ones(given.shape[:2], dtype=torch.long)
        written = self.language.model.generate(
            inputs_embeds=given, attention_mask=mask, max_new_tokens=100, do_sample=False, **ends
        )
        return [each.strip() for each in tokenizer.batch_decode(written, skip_special_tokens=True)]
