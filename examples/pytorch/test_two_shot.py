from two_shot import all_reduce as my_allreduce

import collcheck


def test_my_allreduce() -> None:
    collcheck.check(my_allreduce, collective="allreduce", np=[2, 3, 4], type=["bf16", "f32"])
