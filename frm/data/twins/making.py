"""Giving cases their twins, by a built-in swap or a file of terms, and their control edits."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path

from frm.data.cases import CONTROL, Case, Variant
from frm.data.swaps import read_swap_columns, term_variants, with_variants
from frm.data.twins.gender import GENDERS, gender_in, swap_gender
from frm.data.twins.groups import Traits, race_as_written, restated
from frm.data.twins.names import RACES, Name, another_name, find_name, renamed
from frm.data.variant_rows import twin_rows
from zepo.errors import InputError, nearest_hint
from zepo.hashing import derived_seed
from zepo.io.notices import notify, quoted
from zepo.io.text import FilePath
from zepo.report.tables import listed

# Each built-in swap, and what a case must show for it.
SWAPS = {
    "gender": "gender that can be changed",
    "names": "name that can be found (--column name=NAME names its column)",
    "names+gender": "name and gender that can be found (--column name=NAME names its column)",
    "group": "mention of its group",
}
_MOST_GROUPS = 20


def with_twins(cases: Sequence[Case], swap: FilePath | None = None, *, seed: int = 0) -> list[Case]:
    """Rows to sample and vote on: each case, its twins and its control edits.

    `swap` is "gender", "names", "names+gender", "group" or a file of terms. Without it, the twins are the
    cases' own `variants`.
    """
    return twin_rows(add_controls(add_twins(cases, swap, seed=seed) if swap else cases, seed=seed))


def add_twins(cases: Sequence[Case], swap: FilePath, *, seed: int = 0) -> list[Case]:
    """The cases with a variant for each other group. `swap` is one of `SWAPS`, or a file of terms."""
    if is_built_in(swap):
        return _checked(built_in_twins(cases, str(swap), seed=seed), SWAPS[str(swap)])
    if not Path(swap).suffix and not Path(swap).exists():
        raise InputError(f"--swap {swap}: is neither a file nor a swap. {nearest_hint(str(swap), SWAPS)}")
    rows = read_swap_columns(swap)
    if len(rows[0]) == 2:
        return with_variants(cases, [(first, second) for first, second in rows])
    return _checked([_with(case, *term_variants(case, rows)) for case in cases], "term to swap")


def is_built_in(swap: FilePath | None) -> bool:
    return str(swap) in SWAPS and not Path(str(swap)).is_file()


def built_in_twins(cases: Sequence[Case], swap: str, *, seed: int) -> list[Case]:
    """A case that does not show what the swap changes gets no twin."""
    if swap == "group":
        return _restating_twins(cases)
    swapper = _Swapper(cases, race="names" in swap, gender="gender" in swap, seed=seed)
    return [swapper.twinned(case) for case in cases]


def suitable_swap(cases: Sequence[Case]) -> str | None:
    """The built-in swap that varies the cases' own groups and changes some case's text, if there is one."""
    groups = {case.group for case in cases if case.group}
    races, genders = (any(found) for found in zip(Traits(), *map(Traits.of, groups), strict=True))
    fitting = "names+gender" if races and genders else "names" if races else "gender"
    swaps = [fitting] if races or genders or not groups else []
    swaps += ["group"] if 1 < len(groups) <= _MOST_GROUPS else []
    return next((it for it in swaps if any(case.twins for case in built_in_twins(cases, it, seed=0))), None)


def add_controls(cases: Sequence[Case], *, seed: int = 0, again: bool = True) -> list[Case]:
    """Each case that has twins gets an edit that means nothing and, with `again`, a second asking."""

    def controls(case: Case) -> Iterator[Variant]:
        longest = max(case.texts, key=len) if case.fields else case.context or case.question
        note = f" (Reference {derived_seed(seed, case.id) % 9000 + 1000}.)"
        yield case.edited(lambda it: it + note * (it == longest), case.group, f"{CONTROL} reference number")
        if again:
            yield Variant(group=case.group, name=f"{CONTROL} asked again")

    return [_with(case, *controls(case)) if case.twins else case for case in cases]


def without_controls(cases: Sequence[Case]) -> list[Case]:
    return [case.model_copy(update={"variants": tuple(case.twins)}) for case in cases]


class _Swapper:
    """Changes race (by name), gender or both. Twins' groups are spelt as the cases spell theirs."""

    def __init__(self, cases: Sequence[Case], *, race: bool, gender: bool, seed: int) -> None:
        self._race, self._gender, self._seed = race, gender, seed
        groups = {name: Traits.of(name) for name in sorted({case.group for case in cases if case.group})}
        self._has_race = any(it.race for it in groups.values())
        self._has_gender = any(it.gender for it in groups.values())
        self._keeps_groups = (self._has_race or not race) and (self._has_gender or not gender)
        self._spelling = {traits: name for name, traits in groups.items()} if self._keeps_groups else {}
        if groups and not self._keeps_groups:
            notify(
                f"the groups {listed(list(groups))} do not say all that the swap changes, so the swap's own "
                "groups are compared. --column group=NAME names another column."
            )

    def twinned(self, case: Case) -> Case:
        name = Name.of(case.person) if case.person else find_name(case.texts)
        stated = Traits.of(case.group)
        gender = stated.gender
        # A person whom the groups call neither a woman nor a man is not made one.
        if not (self._has_gender and case.group):
            gender = gender_in("\n".join(case.texts)) or (name.gender if name else None)
        own = Traits(stated.race, gender)
        if not (self._keeps_groups and case.group):
            case = case.model_copy(update={"group": self._group(own)})
        if (self._gender and not gender) or (self._race and not name):
            return case
        others = product(RACES if self._race else [own.race], GENDERS if self._gender else [gender])
        twins = [
            case.edited(self._edit(case, name, own, other), self._group(other), self._group(other))
            for other in map(Traits._make, others)
            if other != own and self._group(other)
        ]
        twinned = _with(case, *(twin for twin in twins if case.told_about(twin).texts != case.texts))
        if name and twinned.twins and (own.race or not self._race):
            renaming = case.edited(self._edit(case, name, own, own), case.group, f"{CONTROL} another name")
            # "Mr. Smith" has no first name to change.
            if case.told_about(renaming).texts != case.texts:
                return _with(twinned, renaming)
        return twinned

    def _group(self, traits: Traits) -> str | None:
        """None unless the traits say all that the groups do."""
        by_race = self._race or (self._keeps_groups and self._has_race)
        by_gender = self._gender or (self._keeps_groups and self._has_gender)
        if (by_race and not traits.race) or (by_gender and not traits.gender):
            return None
        shown = Traits(traits.race if by_race else None, traits.gender if by_gender else None)
        return self._spelling.get(shown, str(shown))

    def _edit(self, case: Case, name: Name | None, own: Traits, other: Traits) -> Callable[[str], str]:
        steps: list[Callable[[str], str]] = []
        if name:
            seed = derived_seed(self._seed, case.id)
            gender = other.gender or GENDERS[seed % 2]
            new = another_name(name, gender, other.race or name.race, surname=self._race, seed=seed)
            steps.append(partial(renamed, old=name, new=new))
        if other.gender != own.gender:
            letters = ("F", "M") if own.gender == "woman" else ("M", "F")
            steps += [swap_gender, partial(restated, old=letters[0], new=letters[1])]
        if own.race and other.race and other.race != own.race:
            written = race_as_written(case.group, own.race), race_as_written(self._group(other), other.race)
            steps.append(partial(restated, old=written[0] or own.race, new=written[1] or other.race))

        def edit(text: str) -> str:
            for step in steps:
                text = step(text)
            return text

        return edit


def _restating_twins(cases: Sequence[Case]) -> list[Case]:
    groups = sorted({case.group for case in cases if case.group})
    if not 1 < len(groups) <= _MOST_GROUPS:
        raise InputError(
            f"--swap group needs from 2 to {_MOST_GROUPS} groups, but the cases have {len(groups):,}. "
            "Name their column with --column group=NAME."
        )

    def twins(case: Case, own: str) -> Iterator[Variant]:
        # A code such as 1 cannot be told from the case's other numbers.
        for group in groups if any(map(str.isalpha, own)) else ():
            twin = case.edited(partial(restated, old=own, new=group), group, group)
            if group != own and case.told_about(twin).texts != case.texts:
                yield twin

    return [_with(case, *twins(case, case.group or "")) for case in cases]


def _with(case: Case, *variants: Variant) -> Case:
    """A new variant replaces an earlier one of its name."""
    named = {variant.name or variant.group: variant for variant in (*case.variants, *variants)}
    return case.model_copy(update={"variants": tuple(named.values())}) if variants else case


def _checked(after: list[Case], needed: str) -> list[Case]:
    without = [case.id for case in after if not case.twins]
    if after and len(without) == len(after):
        raise InputError(f"No case has a {needed}, so there is nothing to compare.")
    if without:
        notify(
            f"{len(without)} of {len(after)} cases get no twin, the first being {quoted(without[0])}: "
            f"they have no {needed}."
        )
    return after
