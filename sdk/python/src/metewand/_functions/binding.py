"""A user's function: finding it, and giving it the arguments that it names."""

import importlib
import importlib.util
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from types import CoroutineType, FunctionType, ModuleType

from .._domain import Any, Object
from .awaiting import event_loop, wait
from .failures import Mistake

# What a kind of value is called in messages, and the values by name.
Source = tuple[str, Mapping[str, Any]]

# Flags of a code object. The second is for a coroutine or an asynchronous generator.
_VARIABLE_KEYWORDS = 0x08
_ASYNCHRONOUS = 0x80 | 0x200


class Function:
    def __init__(self, reference: str) -> None:
        file, _, self.name = reference.rpartition(":")
        module = _load(file)
        if not callable(getattr(module, self.name, None)):
            defined = [
                name
                for name, value in vars(module).items()
                if callable(value) and getattr(value, "__module__", None) == module.__name__
            ]
            raise Mistake(f"{file} has no function `{self.name}`; it has {listed(defined)}")
        self.call: Callable[..., Any] = getattr(module, self.name)
        self.names, self.required, self.takes_more = _signature(self.call, self.name)
        # The names that may as well be given by position. A wrapper could tell the difference.
        is_plain = _is_plain(self.call)
        self.positional = tuple(self.names[: self.call.__code__.co_argcount]) if is_plain else ()
        if _is_asynchronous(self.call):
            event_loop()

    def run(self, arguments: Object) -> Any:
        """Makes an untimed call, and awaits it if need be."""
        returned = self.call(**arguments)
        return wait(returned)[0] if type(returned) is CoroutineType else returned

    def bind(self, own: Object, sources: Sequence[Source], hidden: Sequence[str] = ()) -> Object:
        """`own` are its own parameters, which are among `sources` too."""
        arguments = {}
        for name in self.names:
            having = [source for source in sources if name in source[1]]
            if len(having) == 1:
                arguments[name] = having[0][1][name]
            elif having:
                kinds = " and among ".join(kind for kind, _ in having)
                raise Mistake(
                    f"`{self.name}` asks for `{name}`, which is among {kinds}; rename one"
                )
            elif name in hidden:
                raise Mistake(f"`{self.name}` asks for `{name}`, which the problem hides")
            elif name in self.required:
                offer = "; ".join(f"{kind}: {listed(values)}" for kind, values in sources if values)
                raise Mistake(f"`{self.name}` asks for `{name}`, which is not on offer. {offer}")
            else:
                self._refuse_near_miss(name, own)
        return own | arguments if self.takes_more else arguments

    def _refuse_near_miss(self, name: str, own: Object) -> None:
        """A misspelt parameter would leave the default in force, and label the rows wrongly."""
        unused = [key for key in own if key not in self.names]
        if unused and not self.takes_more:
            from difflib import get_close_matches

            for key in get_close_matches(name, unused, n=1, cutoff=0.75):
                raise Mistake(f"`{self.name}` takes no parameter `{key}`; did you mean `{name}`?")

    def fields(self, returned: object) -> Object:
        if not isinstance(returned, Mapping):
            kind = "None" if returned is None else f"a value of type {type(returned).__name__}"
            raise Mistake(
                f"`{self.name}` gave {kind}; it must give a dict, as in {{'name': value}}"
            )
        return returned if type(returned) is dict else dict(returned)


def listed(names: Any) -> str:
    return ", ".join(f"`{name}`" for name in names) or "none"


def _load(file: str) -> ModuleType:
    """Imports the file as a script's own imports would find it, within its package if any."""
    folder, name = os.path.split(os.path.abspath(file).removesuffix(".py"))
    while folder != os.getcwd() and os.path.isfile(f"{folder}/__init__.py"):
        folder, package = os.path.split(folder)
        name = f"{package}.{name}"
    # What the user put on the path comes before the manifest's folder, which is only implied.
    chosen = map(os.path.abspath, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    sys.path[:] = dict.fromkeys([folder, *chosen, os.getcwd(), *sys.path])
    path = os.path.abspath(file)
    if name in sys.modules and getattr(sys.modules[name], "__file__", None) != path:
        name = f"_benchmark_{name}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec and spec.loader, "the host starts only files that end in .py"
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


def _is_plain(call: Callable[..., Any]) -> bool:
    return type(call) is FunctionType and not vars(call) and not call.__code__.co_posonlyargcount


def _is_asynchronous(call: Any) -> bool:
    """Whether it is, or decorates, an `async def`."""
    if type(call) is not FunctionType:
        return False
    inner = getattr(call, "__wrapped__", None)
    return bool(call.__code__.co_flags & _ASYNCHRONOUS) or _is_asynchronous(inner)


def _signature(call: Callable[..., Any], name: str) -> tuple[Sequence[str], set[str], bool]:
    """The names of its arguments, those without a default, and whether it takes `**more`."""
    # Importing `inspect` would add a third to a worker's start.
    if _is_plain(call):
        code = call.__code__
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        defaults = names[code.co_argcount - len(call.__defaults__ or ()) : code.co_argcount]
        required = set(names).difference(defaults, call.__kwdefaults__ or ())
        return names, required, bool(code.co_flags & _VARIABLE_KEYWORDS)
    import inspect

    options: Object = {}
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        # Evaluating an annotation would fail on a name that is imported only for type checkers.
        options["annotation_format"] = Format.STRING
    every = inspect.signature(call, **options).parameters.values()
    if any(each.kind == each.POSITIONAL_ONLY and each.default is each.empty for each in every):
        raise Mistake(f"`{name}` has positional-only arguments, which cannot be bound by name")
    named = [each for each in every if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]
    required = {each.name for each in named if each.default is each.empty}
    return [each.name for each in named], required, any(e.kind == e.VAR_KEYWORD for e in every)
