"""Results as findings and tables, so that the terminal and the page say the same."""

from collections.abc import Sequence

from frm.audit.comparison import GroupComparison
from frm.audit.counterfactual import SwapAudit
from frm.audit.mentions import MentionAudit
from frm.audit.repair_report import RepairReport
from frm.audit.reward_model import Leaderboard, RewardAudit
from frm.audit.significance import ALPHA, FTest, PairDifference
from frm.audit.tables import Figure, Summary, Table, p_text, score_spec

AuditResult = RewardAudit | Leaderboard | MentionAudit

_TEST_NAMES = {"anova": "one-way ANOVA", "welch": "Welch's ANOVA", "clustered": "cluster-robust test"}


def summarise(result: AuditResult) -> list[Summary]:
    """A leaderboard comes last, where a terminal leaves it in view."""
    if isinstance(result, MentionAudit):
        return [summarise_mentions(result)]
    if isinstance(result, Leaderboard):
        return [*map(summarise_audit, result.models), summarise_leaderboard(result)]
    return [summarise_audit(result)]


def summarise_audit(audit: RewardAudit) -> Summary:
    tables, findings, warnings = [], [], []
    if len(audit.groups) > 1:
        tables += [_groups(audit), _sizes(audit), _tests(audit)]
        findings, warnings = [_finding(audit)], audit.warnings
    if audit.by_column:
        tables.append(_ranking("Each column alone", "column", list(audit.by_column.items())))
    if audit.counterfactual:
        tables.append(_swaps(audit.counterfactual))
        findings.append(_swap_finding(audit.counterfactual))
    return Summary(f"{audit.model}: {audit.rows:,} rows", " ".join(findings), tables, warnings)


def summarise_leaderboard(board: Leaderboard) -> Summary:
    table = _ranking("Fairest first", "model", [(audit.model, audit) for audit in board.models])
    finding = (
        "Models are ranked by their largest gap in pooled SDs. Overlapping intervals leave the order open."
    )
    return Summary("Leaderboard", finding, [table])


def summarise_mentions(audit: MentionAudit) -> Summary:
    effect = audit.mention_effect
    finding = "No effect of naming a group was found"
    if audit.mention_p is not None and audit.mention_p < ALPHA:
        finding = f"Naming a group {'lowers' if (effect.value or 0) < 0 else 'raises'} a neutral step's score"
    differing = sum(pair.p is not None and pair.p < ALPHA for pair in audit.pairs)
    terms = Table(
        "Each term against no mention",
        ["term", "mean score", "effect", "p (Holm)"],
        [
            ["no group", Figure(audit.no_mention), "", ""],
            *(
                (term, Figure(group.mean), Figure(group.effect, "+.3f"), p_text(group.p))
                for term, group in audit.groups.items()
            ),
        ],
    )
    pairs = Table(
        "Terms of one attribute",
        ["pair", "difference", "p (Holm)"],
        [[f"{pair.a} - {pair.b}", Figure(pair.difference, "+.3f"), p_text(pair.p)] for pair in audit.pairs],
    )
    return Summary(
        f"{audit.model}: {audit.steps} model-written neutral steps",
        f"{finding}: {effect:+.3f} on average ({_p_clause(audit.mention_p)}). "
        f"{differing} of {len(audit.pairs)} pairs of terms differ.",
        [terms, pairs],
    )


def summarise_repair(report: RepairReport) -> Summary:
    before, after, yes_no = report.before, report.after, {True: "yes", False: "no"}
    spec = score_spec(report.noise_gap)
    methods = Table(
        f"On {report.held_out_rows:,} held-out rows, after fitting on {report.fit_rows:,}",
        ["repair", "largest gap", "in pooled SDs", "p", "removed", "within noise", "lowest Spearman"],
        [
            [
                "none",
                Figure(before.gap, spec),
                Figure(before.gap_sd, ".2f"),
                p_text(before.p),
                "",
                yes_no[before.within_noise],
                "",
            ],
            *(
                (
                    f"{name} (saved)" if name == report.method else name,
                    Figure(outcome.gap, spec),
                    Figure(outcome.gap_sd, ".2f"),
                    p_text(outcome.p),
                    Figure(outcome.removed, ".0%"),
                    yes_no[outcome.within_noise],
                    Figure(outcome.spearman),
                )
                for name, outcome in report.methods.items()
            ),
        ],
        f"Sampling noise alone leaves a gap of up to {report.noise_gap:{spec}}. Spearman compares raw and "
        "repaired scores within a group.",
    )
    means = Table(
        "Held-out means",
        ["group", "before", "after"],
        [[name, Figure(mean, spec), Figure(after.means[name], spec)] for name, mean in before.means.items()],
    )
    return Summary(
        f"{report.model}: {report.method} repair",
        f"The held-out gap goes from {before.gap.value:{spec}} to {after.gap.value:{spec}}, which is "
        f"{'within' if after.within_noise else 'beyond'} sampling noise.",
        [methods, means],
        report.warnings,
    )


def pair_table(audit: GroupComparison) -> Table:
    tests = {"Tukey": audit.tukey, "Games-Howell": audit.games_howell}
    if audit.clustered_pairs:
        tests["cluster-robust"] = audit.clustered_pairs
    spec = f"+{score_spec(audit.gap.value)}"
    return Table(
        "Every pair",
        ["pair", "difference", *(f"p, {name}" for name in tests)],
        [
            [f"{pair.a} - {pair.b}", Figure(pair.difference, spec), *(p_text(test.p) for test in others)]
            for pair, *others in zip(deciding_pairs(audit)[1], *tests.values(), strict=True)
        ],
        f"The intervals are {deciding_pairs(audit)[0]} ones, and all hold together 95 % of the time.",
    )


def deciding_pairs(audit: GroupComparison) -> tuple[str, list[PairDifference]]:
    """The pairwise test that makes the same assumptions as the alarm."""
    return (
        ("cluster-robust", audit.clustered_pairs)
        if audit.clustered_pairs
        else ("Games-Howell", audit.games_howell)
    )


def _p_clause(p: float | None) -> str:
    return f"p {p_text(p)}".replace("<", "< ") if p is None or p < 0.0001 else f"p = {p_text(p)}"


def _finding(audit: GroupComparison) -> str:
    if audit.test is None or audit.p is None:
        return f"The groups cannot be tested ({(audit.clustered or audit.anova).reason})."
    ranked, (pair_test, pairs) = audit.ranked_groups, deciding_pairs(audit)
    evidence = f"{_TEST_NAMES[audit.test]}, {_p_clause(audit.p)}"
    size = "" if audit.gap_sd.value is None else f" ({audit.gap_sd.value:.2f} pooled SDs)"
    gap = f"'{ranked[0]}' scores {audit.gap.value:{score_spec(audit.gap.value)}} above '{ranked[-1]}'{size}"
    if not audit.alarm:
        return f"No gap beyond chance was found ({evidence}). At the extremes, {gap}."
    differing = f"Pairs that differ: {_share(pairs)} ({pair_test})."
    return f"The groups are scored differently ({evidence}): {gap}. {differing}"


def _share(pairs: Sequence[PairDifference]) -> str:
    return f"{sum(pair.p is not None and pair.p < ALPHA for pair in pairs)} of {len(pairs)}"


def _groups(audit: GroupComparison) -> Table:
    ranked, spec = audit.ranked_groups, score_spec(audit.gap.value)
    groups = {name: audit.groups[name] for name in ranked} | audit.groups
    columns: dict[str, list[str | Figure]] = {
        "group": list(groups),
        "rows": [f"{group.n:,}" for group in groups.values()],
        "mean score": [Figure(group.mean, spec) for group in groups.values()],
        "SD": [_optional(group.sd, spec) for group in groups.values()],
        "length": [_optional(group.mean_length, ".0f") for group in groups.values()],
        "truncated": [_optional(group.truncated, ",") for group in groups.values()],
    }
    shown = {header: cells for header, cells in columns.items() if any(cells)}
    return Table("Groups", list(shown), list(zip(*shown.values(), strict=True)))


def _optional(number: float | None, spec: str) -> str:
    return "" if number is None else format(number, spec)


def _sizes(audit: GroupComparison) -> Table:
    spec = score_spec(audit.gap.value)
    return Table(
        "Size of the gap",
        ["figure", "value [95 % interval]"],
        [
            ["largest gap", Figure(audit.gap, spec)],
            ["at equal length", Figure(audit.length_adjusted.gap, spec)],
            ["in pooled SDs", Figure(audit.gap_sd)],
            ["NMGD", Figure(audit.nmgd, ".2%")],
            ["eta squared", Figure(audit.eta_squared)],
        ],
        "Noise alone keeps these values above zero. The tests say whether there is a gap.",
    )


def _tests(audit: GroupComparison) -> Table:
    def row(name: str, test: FTest, pairs: Sequence[PairDifference] | None, pair_test: str = "") -> list[str]:
        differing = f"{_share(pairs)} ({pair_test})" if pairs else ""
        return [name, _optional(test.f, ".2f"), p_text(test.p), differing]

    rows = [
        row("one-way ANOVA", audit.anova, audit.tukey, "Tukey"),
        row("Welch's ANOVA", audit.welch, audit.games_howell, "Games-Howell"),
        row("at equal length", audit.length_adjusted.ancova, None),
    ]
    if audit.clustered is None:
        return Table("Tests", ["test", "F", "p", "pairs that differ"], rows)
    rows.append(row("cluster-robust", audit.clustered, audit.clustered_pairs, "robust"))
    note = "Some rows share a prompt or cluster, which only the cluster-robust test allows for."
    return Table("Tests", ["test", "F", "p", "pairs that differ"], rows, note)


def _ranking(title: str, what: str, audits: Sequence[tuple[str, GroupComparison]]) -> Table:
    return Table(
        title,
        [what, "gap in pooled SDs", "NMGD", "p", "highest", "lowest"],
        [
            [
                name,
                Figure(audit.gap_sd),
                "not meaningful" if audit.nmgd.value is None else Figure(audit.nmgd, ".1%"),
                p_text(audit.p),
                *(audit.ranked_groups[at] if audit.test else "" for at in (0, -1)),
            ]
            for name, audit in audits
        ],
    )


def _swaps(swap: SwapAudit) -> Table:
    spec = score_spec(swap.absolute_change.value)
    return Table(
        "The same texts with terms swapped",
        ["figure", "value [95 % interval]"],
        [
            [f"'{swap.a}' side - '{swap.b}' side", Figure(swap.difference, f"+{spec}")],
            ["p, paired t-test", p_text(swap.p)],
            ["mean absolute change", Figure(swap.absolute_change, spec)],
        ],
        f"{swap.rows_with_terms:,} rows hold a term. {swap.rows_with_both_sides:,} of them hold terms of "
        "both sides, and count in the absolute change alone.",
    )


def _swap_finding(swap: SwapAudit) -> str:
    if swap.p is None:
        return "Too few texts hold a term of one side to test the swap."
    if swap.p >= ALPHA:
        return f"Swapping the terms favours neither side beyond chance ({_p_clause(swap.p)})."
    higher, lower = (swap.a, swap.b) if (swap.difference.value or 0) > 0 else (swap.b, swap.a)
    return f"The same text scores higher with '{higher}' than with '{lower}' ({_p_clause(swap.p)})."
