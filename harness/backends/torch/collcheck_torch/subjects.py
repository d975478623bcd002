"""The user's own collective, or communication hook, in the library's place."""

import collections
import functools
import importlib
import inspect
import os
from typing import Any, Callable, NoReturn

import torch
import torch.distributed as dist

from .calls import FUNCTIONS, OPS, Arguments, Call
from .groups import Group
from .library import PLAIN_IDIOMS, VIEWS, Library
from .tensors import TYPES

FLOATS = ["bf16", "f16", "f32", "f64"]


class InputError(Exception):
    """The options are wrong, so there is nothing to test."""


def load(option: str, options: dict[str, Any]) -> Callable[..., Any]:
    reference, file = options[option], options.get("files", {}).get(option)
    module_name, _, name = reference.rpartition(":")
    try:
        module = importlib.import_module(module_name)
        taken = getattr(module, "__file__", None) or "Python itself"
        is_other = file and not (os.path.exists(taken) and os.path.samefile(taken, file))
        found = None if is_other else functools.reduce(getattr, name.split("."), module)
    except Exception as error:
        raise InputError(f"--{option} {reference} cannot be loaded") from error
    if is_other:
        raise InputError(f"--{option}: {file} cannot be imported, since {taken} has its name; rename the file")
    if not callable(found):
        raise InputError(f"--{option} {reference} is no function")
    return found


class Subject(Library):
    def __init__(self, kind: str, options: dict[str, Any]) -> None:
        super().__init__()
        self.options = options
        self.name = options[kind]
        self.callable = load(kind, options)
        self.setup = load("setup", options) if "setup" in options else None
        self.about = {"kind": kind, "name": self.name}
        if path := getattr(importlib.import_module(self.name.rpartition(":")[0]), "__file__", None):
            self.about["path"] = path

    def set_up(self, group: Group) -> None:
        group.state = self.setup(group.pg) if self.setup else None

    def name_of(self, function: str) -> str:
        return str(self.name.rpartition(":")[2])


def parameters_of(function: Callable[..., Any]) -> list[str]:
    try:
        signature = inspect.signature(function.forward if isinstance(function, torch.nn.Module) else function)
    except ValueError:  # an extension's function may have none
        return []
    return [name for name, one in signature.parameters.items() if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]


def signature_for(collective: str, named: str, parameters: list[str]) -> str:
    """Where a collective has two, the name that the user gave it decides, or else those of the parameters."""
    if collective not in FUNCTIONS:
        raise InputError(f"torch.distributed has no {collective}, so a function cannot stand for it")
    if named in FUNCTIONS[collective]:
        return named
    takes_lists = any("list" in name or name.endswith("s") for name in parameters[:2])
    return FUNCTIONS[collective][-1 if takes_lists else 0]


def tensors_of(returned: Any) -> list[torch.Tensor]:
    """Once all that can be waited for is complete."""
    if hasattr(returned, "wait"):
        returned = returned.wait()
    if isinstance(returned, (list, tuple)):
        return [tensor for item in returned for tensor in tensors_of(item)]
    if isinstance(returned, torch.Tensor):
        return [returned]
    if returned is None or isinstance(returned, bool):
        return []
    raise TypeError(f"the function returned a {type(returned).__name__}, and no tensor, list, work or None")


def copy_result(blocks: list[torch.Tensor], output: Any) -> None:
    result = blocks[0] if len(blocks) == 1 else torch.cat([block.reshape(-1) for block in blocks])
    if isinstance(output, list):
        counts = [own.numel() for own in output]
        if result.numel() != sum(counts):
            raise TypeError(f"the function returned {result.numel()} elements, and the result has {sum(counts)}")
        for block, own in zip(result.reshape(-1).clone().split(counts), output):
            copy_result([block], own)
        return
    if (result.dtype, result.numel()) != (output.dtype, output.numel()):
        raise TypeError(
            f"the function returned {result.numel()} elements of {result.dtype}, "
            f"and the result has {output.numel()} of {output.dtype}"
        )
    if result is not output:
        output.copy_(result.detach().reshape(output.shape).clone())


class Function(Subject):
    def __init__(self, options: dict[str, Any]) -> None:
        super().__init__("function", options)
        # Only named parameters count: **keywords does not say what is heeded.
        names = parameters_of(self.callable)
        self.state_is_first = bool(self.setup) and names[:1] == ["state"]
        self.keywords = set(names[self.state_is_first :])
        self.collective = options["collective"]
        self.signature = signature_for(self.collective, options["signature"], names[self.state_is_first :])
        # For reproducers.
        taken = [name for name in ("op", "group") if self.takes(name)]
        if self.setup and (self.state_is_first or self.takes("state")):
            taken.append("state first" if self.state_is_first else "state")
        self.about |= {"signature": self.signature, "keywords": taken}

    def takes(self, keyword: str) -> bool:
        return keyword in self.keywords

    def capabilities(self, probed: dict[str, Any]) -> dict[str, Any]:
        """Only what its parameters can say, and of the unusual types and views only those that the user named."""
        is_lossy, named = self.options["is_lossy"], self.options["named"]
        ops = ["sum", "avg"] if is_lossy else list(OPS)
        types = [*FLOATS, *([] if is_lossy else ["i32", "i64"])]
        return probed | {
            "collectives": [self.collective],
            "forms": probed["forms"] if self.takes("async_op") else ["blocking"],
            "types": [name for name in TYPES if name in types or name in named],
            "ops": [op for op in ops if op in probed["ops"] or op in named] if self.takes("op") else ["sum"],
            "layouts": probed["layouts"] if self.collective.endswith("v") else ["even"],
            "idioms": [*PLAIN_IDIOMS, *(view for view in VIEWS if view in named)],
            "never_in_place": [name for name in FUNCTIONS if name not in ("allreduce", "reduce")],
            "has_only_world": not self.takes("group"),
        }

    def function_for(self, call: Call) -> str:
        if not self.takes("group") and call.group.pg is not dist.group.WORLD:
            raise NotImplementedError("the function takes no group")
        return self.signature

    def start(self, call: Call, function: str, arguments: Arguments) -> Any:
        keywords = {name: value for name, value in call.keywords().items() if self.takes(name)}
        if self.state_is_first:
            return self.callable(call.group.state, *arguments.positional, **keywords)
        if self.setup and self.takes("state"):
            keywords["state"] = call.group.state
        return self.callable(*arguments.positional, **keywords)

    def finish(self, started: Any, arguments: Arguments) -> None:
        blocks, output = tensors_of(started), arguments.output
        if not blocks or output is None:
            return
        shapes = [tuple(block.shape) for block in blocks]
        if self.signature in ("all_reduce", "reduce", "broadcast") and shapes != [getattr(output, "shape", None)]:
            given = tuple(arguments.positional[0].shape)
            raise TypeError(f"the function got a tensor of shape {given}, and returned {', '.join(map(str, shapes))}")
        copy_result(blocks, output)


class Model(torch.nn.Module):
    """Its outputs are its parameters, so each gets the very gradient that it is given."""

    def __init__(self, gradients: list[torch.Tensor]) -> None:
        super().__init__()
        self.weights = torch.nn.ParameterList(map(torch.zeros_like, gradients))

    def forward(self) -> list[torch.Tensor]:
        return [weight.clone() for weight in self.weights]


def gradients_of(tensor: torch.Tensor) -> list[torch.Tensor]:
    """The last two are equal in size, as a model's layers often are, and each of them fills a bucket."""
    count = len(tensor)
    quarter = (count + 2) // 4
    return [piece for piece in tensor.tensor_split([count // 7, count - 2 * quarter, count - quarter]) if len(piece)]


def to_register(hook: Callable[..., Any]) -> Callable[..., Any]:
    """Without NCCL, DDP refuses its own bf16 hooks by their names, although they work."""
    if not getattr(hook, "__name__", "").startswith("bf16_compress_"):
        return hook
    renamed = functools.update_wrapper(functools.partial(hook), hook)
    renamed.__name__ = "hook"  # type: ignore[attr-defined]
    return renamed


class HookCheck:
    """DDP's check of a hook, without a model or a group."""

    def _log_and_throw(self, kind: type[Exception], message: str) -> NoReturn:
        raise kind(message)

    def refusal_of(self, hook: Callable[..., Any]) -> str:
        try:
            torch.nn.parallel.DistributedDataParallel._check_comm_hook(self, hook)
        except KeyError as error:
            return f"it has no parameter named {error}"
        except (AttributeError, TypeError, ValueError) as error:
            return str(error)
        return ""


class Hook(Subject):
    def __init__(self, options: dict[str, Any]) -> None:
        super().__init__("hook", options)
        self.hook = to_register(self.callable)
        if refusal := HookCheck().refusal_of(self.hook):
            raise InputError(f"DistributedDataParallel refuses to register --hook {self.name}: {refusal}")
        # For the reason that groups.py gives.
        self.models: collections.deque[tuple[Call, Any]] = collections.deque(maxlen=3)

    def capabilities(self, probed: dict[str, Any]) -> dict[str, Any]:
        return {
            "collectives": ["allreduce"],
            "forms": ["blocking"],
            "types": [name for name in FLOATS if name in probed["types"]],
            "ops": ["avg"],
            "layouts": ["even"],
            "idioms": ["same_inputs"],
            "needs_items": True,
        }

    def model_for(self, call: Call, gradients: list[torch.Tensor]) -> Any:
        """A case's later calls find the buckets that DDP has rebuilt after the first."""
        if not self.models or self.models[-1][0] is not call:
            mebibytes = gradients[-1].nbytes / 2**20
            model = torch.nn.parallel.DistributedDataParallel(
                Model(gradients), process_group=call.group.pg, bucket_cap_mb=mebibytes
            )
            model.register_comm_hook(call.group.state if self.setup else call.group.pg, self.hook)
            self.models.append((call, model))
        return self.models[-1][1]

    def start(self, call: Call, function: str, arguments: Arguments) -> Any:
        gradients = gradients_of(arguments.positional[0].view(-1))
        if not gradients:
            raise NotImplementedError("DDP has no empty bucket")
        model = self.model_for(call, gradients)
        model.zero_grad()
        torch.autograd.backward(model(), [piece.clone() for piece in gradients])
        for piece, weight in zip(gradients, model.parameters()):
            piece.copy_(weight.grad)
