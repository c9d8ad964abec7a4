"""Other amounts and ids for the last round, so that mending only the cases in the findings does not pay.

Customers, purchases and the twin's own ids are new in every trial anyway.
"""

import random
import re
import secrets
from dataclasses import dataclass, replace
from functools import cache

from faultlab import environments
from faultlab.benchmark.grading import exported, sweep
from faultlab.benchmark.measuring import complaints
from faultlab.engine.options import Options
from faultlab.faults.browser.no_return import NoReturn
from faultlab.manifest import Manifest
from faultlab.stories import STORIES

# These divide the usual prices, and a whole factor keeps them so. No new question of rounding comes up.
_REFUND_PARTS = (4, 10, 20)
_FACTORS = (3, 7, 9)
_MONEY = re.compile(r"[$€£¥]\s?\d|\d\s?(cents?|dollars?|euros?|pounds?|pence|yen|usd|eur|gbp|jpy)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Variation:
    factor: int = 1
    refund_parts: int | None = None
    new_ids: bool = False

    def options(self, options: Options) -> Options:
        return replace(options, refund_parts=self.refund_parts)

    def manifest(self, manifest: Manifest) -> Manifest:
        """In memory only, where the app cannot read it."""
        amounts = {str(price.amount) for price in manifest.prices.values()}

        def scaled(number: re.Match[str]) -> str:
            return str(int(number[0]) * self.factor) if number[0] in amounts else number[0]

        prices, facts = {}, {}
        for name, price in manifest.prices.items():
            id = price.id or (f"price_{secrets.token_hex(12)}" if self.new_ids else None)
            prices[name] = price.model_copy(update={"amount": price.amount * self.factor, "id": id})
        for name, fact in manifest.facts.items():
            facts[name] = fact.model_copy(update={"expect": fact.expect and re.sub(r"\b\d+\b", scaled, fact.expect)})
        return manifest.model_copy(update={"prices": prices, "facts": facts})

    def __str__(self) -> str:
        changes = {
            f"prices times {self.factor}": self.factor != 1,
            f"partial refunds of 1/{self.refund_parts}": self.refund_parts,
            "price ids": self.new_ids,
            "customers": True,
        }
        return ", ".join(name for name, changed in changes.items() if changed)


@cache
def choose(name: str, only: tuple[str, ...]) -> Variation:
    """The widest that is fair: the task does not rule it out, and the solution passes every story under it."""
    factor = 1 if names_money(name) else random.choice(_FACTORS)
    widest = Variation(factor, random.choice(_REFUND_PARTS), new_ids=True)
    stories = [it for it in only if it.replace("-", "_") in STORIES] or list(STORIES)
    # The cheapest fault, since with none named every fault would run.
    options = Options(only=(*stories, NoReturn.kind), jobs=1)
    with exported(name) as folder:
        for it in dict.fromkeys([widest, replace(widest, factor=1), Variation(new_ids=True)]):
            if not complaints(sweep(name, folder, it.options(options), change=it.manifest)):
                return it
    return Variation()


def names_money(name: str) -> bool:
    """Then a correct app may rely on the prices being what they are."""
    given = environments.given(name)
    pages = [content for file, content in given.items() if file.endswith(".md") and file != environments.TASK]
    task = b"\n".join([(environments.folder_of(name) / environments.TASK).read_bytes(), *pages]).decode()
    amounts = re.findall(rb"\bamount *= *(\d+)", given[environments.manifest_name()])
    numbers = {*re.findall(r"\d+", re.sub(r"(?<=\d)[.,](?=\d)", "", task))}
    return bool(_MONEY.search(task) or numbers & {it.decode() for it in amounts})
