"""Recounts from a run's records what the sweep promises to cover. It shares no code with the planner."""

import collections
import itertools
import operator
import random

from call_space import COLLECTIVES, PLAIN_COMMS, SIZE_CLASSES, independent_choices, primary_types, size_class

EVERYDAY = ("allreduce", "reduce_scatter_block", "allgather", "bcast", "alltoall")
HAS_A_BLOCK_FOR_EACH_RANK = ("gather", "scatter", "alltoall")
MIB = 1 << 20


def is_judged(case):
    return case["verdict"] != "skip" and "defect" not in case


def usual_calls(cases):
    return [case for case in cases if case["scenario"] == "matched" and "idiom" not in case]


def must_be_named(case, traits, ranks):
    """A case in which nothing travels, with half the ranks, or that takes other code, shows little of the other
    values."""
    return {
        *(["np"] if case["np"] == 1 and len(ranks) > 1 else []),
        *(["size"] if case.get("size") == "empty" else []),
        *(["comm"] if case["comm"] == "split" and ("np" in traits or len(ranks) == 1) else []),
        *(["comm"] if case["comm"] not in PLAIN_COMMS else []),
        *(["large_count"] if case["large_count"] else []),
    }


def is_secondary(case):
    return case["comm"] not in (*PLAIN_COMMS, "inter") or case.get("type", "f32") not in primary_types(
        case["collective"]
    )


def with_sizes(cases, secondary=False):
    """By collective. Only blocks over 256 KiB count as larger, so any two values must meet in those too."""
    grouped = collections.defaultdict(list)
    for case in usual_calls(cases):
        if not 64 << 10 <= case.get("bytes", 0) <= 256 << 10 and is_secondary(case) == secondary:
            size = {"size": size_class(case)} if "count" in case else {}
            grouped[case["collective"]].append({"large_count": False, **case, **size})
    return grouped


def recount(cases, ranks, collectives=COLLECTIVES, strength=3):
    """Returns how many combinations are valid; those that no judged case has; and those of them that no case
    of a known defect has either."""
    valid_count, missing, unexplained = 0, set(), set()
    grouped = with_sizes(cases)
    has_large_counts = any("large_count" in case for case in cases)
    for collective in collectives:
        choices = independent_choices(collective, ranks, has_large_counts)
        varied = [trait for group in choices for trait in group[0] if len({choice[trait] for choice in group}) > 1]
        alike = collections.defaultdict(list)
        for case in grouped[collective]:
            hiding = (case["np"] == 1, case.get("size") == "empty", case["comm"], case["large_count"])
            alike[(*hiding, is_judged(case), "defect" in case)].append(case)
        for traits in itertools.combinations(varied, min(strength, len(varied))):
            parts = [{tuple(choice[t] for t in traits if t in choice) for choice in group} for group in choices]
            valid = {sum(values, ()) for values in itertools.product(*parts)}
            judged, ruled_out = set(), set()
            for (*_, was_judged, has_defect), some in alike.items():
                if (was_judged or has_defect) and must_be_named(some[0], traits, ranks) <= set(traits):
                    (judged if was_judged else ruled_out).update(map(operator.itemgetter(*traits), some))
            valid_count += len(valid)
            missing |= {(collective, *zip(traits, values, strict=True)) for values in valid - judged}
            unexplained |= {(collective, *zip(traits, values, strict=True)) for values in valid - judged - ruled_out}
    return valid_count, missing, unexplained


def missing_secondary_pairs(cases, ranks):
    """Each secondary type must be listed with each value of every trait that does not depend on the type."""
    missing = set()
    for collective, some in with_sizes(cases, secondary=True).items():
        choices = [choice for group in independent_choices(collective, ranks) for choice in group]
        free = {item for choice in choices for item in choice.items() if item[0] not in ("type", "op", "inputs")}
        free -= {("comm", "inter")} | {item for item in free if item[0] == "shape" and "op" in some[0]}
        for element in {case.get("type", "f32") for case in some} - primary_types(collective):
            met = {(trait, case[trait]) for case in some if case.get("type") == element for trait, _ in free}
            missing |= {(collective, element, *item) for item in free - met}
    return missing


def generated_bugs(ranks, conditions, count=300):
    """Each is a collective, and the values that it needs: some of those of a legal call."""
    chance = random.Random(20)
    choices = {collective: independent_choices(collective, ranks) for collective in COLLECTIVES}
    for _ in range(count):
        collective = chance.choice([name for name in COLLECTIVES if name != "barrier"])
        call = {trait: value for group in choices[collective] for trait, value in chance.choice(group).items()}
        yield collective, dict(chance.sample(sorted(call.items()), chance.choice(conditions)))


def unmet_bugs(cases, ranks, conditions):
    grouped = with_sizes(cases)
    return [
        (collective, trigger)
        for collective, trigger in generated_bugs(ranks, conditions)
        if not any(
            trigger.items() <= case.items() and must_be_named(case, trigger, ranks) <= set(trigger)
            for case in grouped[collective]
        )
    ]


def plain_calls(cases):
    """Those that were judged, on all ranks and with a predefined type."""
    return [
        case
        for case in usual_calls(cases)
        if is_judged(case) and (case.get("shape"), case["comm"], case.get("large_count")) == ("plain", "world", None)
    ]


def missing_everyday_calls(cases, ranks):
    wanted = itertools.product(
        EVERYDAY, ranks, SIZE_CLASSES, ("blocking", "nonblocking"), (False, True), ("f32", "f64", "bf16", "i32")
    )
    made = {
        (case["collective"], case["np"], size_class(case), case["form"], case["in_place"], case["type"])
        for case in plain_calls(cases)
        if case.get("op", "sum") == "sum"
    }
    return {call for call in wanted if not (call[0] == "bcast" and call[4])} - made


def bytes_over_all_blocks(case):
    if "topology" in case:
        return case["bytes"] * (2 if case["topology"] == "ring" else 0)
    return case["bytes"] * (case["np"] if any(word in case["collective"] for word in HAS_A_BLOCK_FOR_EACH_RANK) else 1)


def gaps(sizes, least, most, factor):
    """The neighbours that lie further apart than the factor, between those ends."""
    sizes = sorted({0, *sizes, float("inf")})
    return [(a, b) for a, b in itertools.pairwise(sizes) if b > factor * a and b > least and a < most]


def gaps_in_ladders(cases, top, ranks):
    """By collective; by collective and op; and for the f32 sum, by rank count."""
    by_collective, by_op, by_ranks = (collections.defaultdict(list) for _ in range(3))
    for case in plain_calls(cases):
        if case["form"] != "blocking" or (case["np"] > 1 and case["count"] % case["np"] == 0):
            continue
        if (case["collective"], case["type"], case.get("op")) == ("allreduce", "f32", "sum"):
            by_ranks[case["np"]].append(case["bytes"])
        if case["np"] >= 3:
            by_collective[case["collective"]].append(bytes_over_all_blocks(case))
            by_op[case["collective"], case.get("op")].append(bytes_over_all_blocks(case))
    calls = {(case["collective"], case.get("op")) for case in cases if "count" in case}
    found = {collective: gaps(by_collective[collective], 256, top, 1.5) for collective, _ in calls}
    found.update({call: gaps(by_op[call], 256 * 1.5**4, top / 1.5**4, 1.5**4) for call in calls})
    found.update({count: gaps(by_ranks[count], 256, MIB, 1.5) for count in ranks})
    return {key: value for key, value in found.items() if value}
