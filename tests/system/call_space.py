"""The legal MPI calls, written down again from the standard and the manual. It shares no code with the planner."""

import itertools

REDUCTIONS = ("reduce", "allreduce", "reduce_scatter", "reduce_scatter_block", "scan", "exscan")
ROOTED = ("bcast", "reduce", "gather", "gatherv", "scatter", "scatterv")
WITH_DISPLACEMENTS = ("gatherv", "scatterv", "allgatherv", "alltoallv", "alltoallw")
WITH_DISPLACEMENTS += ("neighbor_allgatherv", "neighbor_alltoallv", "neighbor_alltoallw")
AMONG_NEIGHBOURS = tuple(
    f"neighbor_{name}" for name in ("allgather", "allgatherv", "alltoall", "alltoallv", "alltoallw")
)
COLLECTIVES = sorted({"barrier", "allgather", "alltoall", *REDUCTIONS, *ROOTED, *WITH_DISPLACEMENTS, *AMONG_NEIGHBOURS})
PLAIN_COMMS = ("world", "reversed", "rotated", "split")
TOPOLOGIES = ("ring", "grid", "torus", "star", "multigraph", "one_way", "directed_multigraph")

WIDE_UNSIGNED = {"u32", "u64", "unsigned", "unsigned_long", "unsigned_long_long"}
INTEGERS = WIDE_UNSIGNED | {"i8", "u8", "i16", "u16", "i32", "i64", "signed_char", "unsigned_char"}
INTEGERS |= {"short", "unsigned_short", "int", "long", "long_long"}
ADDRESSES = {"aint", "offset", "count"}
FLOATS = {"e5m2", "e4m3", "bf16", "f16", "f32", "f64", "long_double"}
COMPLEX = {"complex_f32", "complex_f64", "complex_long_double"}
PAIRS = {"float_int", "double_int", "long_double_int", "short_int", "int_int", "long_int"}
TYPES = INTEGERS | ADDRESSES | FLOATS | COMPLEX | PAIRS | {"bool", "byte", "char", "wchar"}
TYPES_OF_OP = {
    **dict.fromkeys(("sum", "prod"), INTEGERS | ADDRESSES | FLOATS | COMPLEX),
    **dict.fromkeys(("min", "max"), INTEGERS | ADDRESSES | FLOATS),
    **dict.fromkeys(("land", "lor", "lxor"), INTEGERS | {"bool"}),
    **dict.fromkeys(("band", "bor", "bxor"), INTEGERS | ADDRESSES | {"byte"}),
    **dict.fromkeys(("minloc", "maxloc"), PAIRS),
    "user_sum": INTEGERS | FLOATS,
    "user_compose": WIDE_UNSIGNED,
}
TYPES_AMONG_NEIGHBOURS = {"u8", "i16", "f32", "f64", "double_int", "complex_long_double"}
SHAPES = ("plain", "contiguous", "strided", "vector", "shifted", "negative", "swapped")
SIZE_CLASSES = ("empty", "fewer than ranks", "up to 1 KiB", "under 64 KiB", "larger")


def primary_types(collective):
    return TYPES_AMONG_NEIGHBOURS if collective in AMONG_NEIGHBOURS else TYPES


def size_class(case):
    limits = (case["count"] == 0, case["count"] < case["np"], case["bytes"] <= 1024, case["bytes"] < 65536, True)
    return SIZE_CLASSES[limits.index(True)]


def inputs_of(op, element):
    adds, compares, floats = op in ("sum", "user_sum"), op in ("min", "max"), element in FLOATS | COMPLEX
    applies = {
        "witness": True,
        "random": True,
        "wide": floats and (adds or compares),
        "cancelling": floats and adds,
        "gradient": floats and adds,
        "special": compares or element in FLOATS or (floats and adds),
        "ties": element in PAIRS,
        "overflow": not floats and (adds or op == "prod"),
    }
    return [family for family in applies if applies[family]]


def rank_choices(collective, ranks):
    takes_inter = collective not in ("scan", "exscan", *AMONG_NEIGHBOURS)
    has_in_place = collective not in ("barrier", "bcast", *AMONG_NEIGHBOURS)
    for np, comm in itertools.product(ranks, PLAIN_COMMS + ("inter",) * takes_inter):
        if np < {"world": 1, "reversed": 2, "inter": 2}.get(comm, 3):
            continue
        places = [{"in_place": False}, {"in_place": True}][: 1 if comm == "inter" else 2] if has_in_place else [{}]
        roots = [{"root": root} for root in range(np // 2 if comm == "split" else np)]
        sizes = [{"size": size} for size in SIZE_CLASSES if np > 1 or size != "fewer than ranks"]
        for root in roots if collective in ROOTED else [{}]:
            for size, place in itertools.product(sizes if collective != "barrier" else [{}], places):
                yield {"np": np, "comm": comm, **root, **size, **place}


def data_choices(collective):
    if collective not in REDUCTIONS:
        shapes = (*SHAPES, "vector_to_plain", "plain_to_vector")
        return [{"shape": shape, "type": element} for shape in shapes for element in sorted(primary_types(collective))]
    return [
        {"shape": shape, "op": op, "type": element, "inputs": family}
        for op, elements in TYPES_OF_OP.items()
        for shape in (SHAPES if op.startswith("user") else ["plain"])
        for element in sorted(elements)
        for family in inputs_of(op, element)
    ]


def independent_choices(collective, ranks, has_large_counts=False):
    """Lists of partial calls. One of each list makes a legal call."""
    alone = {"form": ("blocking", "nonblocking", "persistent")}
    if collective != "barrier":
        alone["misaligned"] = (False, True)
    if collective != "barrier" and has_large_counts:
        alone["large_count"] = (False, True)
    if collective in AMONG_NEIGHBOURS:
        alone["topology"] = TOPOLOGIES
    if collective in WITH_DISPLACEMENTS or collective == "reduce_scatter":
        alone["layout"] = ("even", "uneven", "empty", "single") + ("gapped", "descending") * (
            collective != "reduce_scatter"
        )
    return [
        list(rank_choices(collective, ranks)),
        *([data_choices(collective)] if collective != "barrier" else []),
        *([{trait: value} for value in values] for trait, values in alone.items()),
    ]
