"""How ordinary Python becomes machine code.

Compiled state is a NamedTuple of arrays marked ``@state``. Its methods, and the free functions marked
``@inlined`` or ``@noinline``, stay plain Python: they are compiled only as part of a ``EntryPoint`` that reaches
them, and run interpreted otherwise. Compiled code allocates nothing, so it needs no reference counting; scratch
space belongs in the state. numba is not imported until the first driver is called.
"""

import functools
import inspect
import threading
from collections.abc import Callable
from typing import Any, Generic, ParamSpec, TypeVar, cast

import numpy as np

from driftlab.jit.cache import compile_once

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Class = TypeVar("_Class", bound=type)
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_LINK_ONLY_RELEASES = {(0, 68)}

_states: dict[str, type] = {}
_methods: dict[str, Callable[..., Any]] = {}
_field_names: set[str] = set()
_unregistered: list[Callable[[], None]] = []
_compiling = threading.RLock()


def state(cls: _Class) -> _Class:
    """Let compiled code call the methods of a NamedTuple, or of a subclass of one that has mixins."""
    # numba tells NamedTuples apart by name and fields alone, so namesakes would run each other's methods.
    if cls.__name__ in _states:
        raise TypeError(f"there is already a compiled state called {cls.__name__}")
    fields = set(cast(Any, cls)._fields)
    methods = {name: member for name, member in inspect.getmembers(cls, inspect.isfunction) if name[0] != "_"}
    # numba knows a method by its name alone, so the name must mean the same in every state.
    if clashes := (methods.keys() & _field_names) | (fields & _methods.keys()):
        raise TypeError(f"{cls.__name__}: {min(clashes)} is a field of one state and a method of another")
    for name, method in methods.items():
        if name not in _methods:
            _methods[name] = method
            _unregistered.append(functools.partial(_register_method, name))
        elif method.__code__.co_argcount != _methods[name].__code__.co_argcount:
            raise TypeError(f"{method.__qualname__} must take the arguments of {_methods[name].__qualname__}")
    _states[cls.__name__] = cls
    _field_names.update(fields)
    return cls


def inlined(function: _Function) -> _Function:
    """Let compiled code call a small or hot function."""
    _unregistered.append(lambda: _register_function(function, lambda *_: function, inline=True))
    return function


def noinline(function: _Function) -> _Function:
    """Let compiled code call a large, rarely needed function, which is compiled only once."""
    _unregistered.append(lambda: _register_function(function, lambda *_: function, inline=False))
    return function


def overridable(default: _Function) -> _Function:
    """Make ``default(state, ...)`` give way to the state's own method of that name, where it has one."""
    name = default.__name__

    @functools.wraps(default)
    def dispatch(target: Any, *arguments: Any) -> Any:
        return getattr(type(target), name, default)(target, *arguments)

    def resolve(target: Any, *_: Any) -> Any:
        return getattr(target.instance_class, name, default)

    _unregistered.append(lambda: _register_function(dispatch, resolve, inline=True))
    return cast(_Function, dispatch)


def extension(register: Callable[[], None]) -> Callable[[], None]:
    """Have a function that extends numba called once, before the next compile."""
    _unregistered.append(register)
    return register


def compilable(value: Any) -> bool:
    """Whether a value holds nothing but arrays, numbers and compiled states."""
    if isinstance(value, tuple):
        return _states.get(type(value).__name__) is type(value) and all(map(compilable, value))
    return value is None or isinstance(value, np.ndarray | np.generic | int | float)


class EntryPoint(Generic[_Arguments, _Result]):
    """A loop that is compiled for the arguments it is given, cached on disk, and run without the GIL.

    Given a state that holds plain Python objects, it runs the same source interpreted.
    """

    def __init__(self, function: Callable[_Arguments, _Result]) -> None:
        self._function = function
        self._versions: dict[Any, Callable[..., _Result]] = {}

    def __call__(self, *arguments: _Arguments.args, **_: _Arguments.kwargs) -> _Result:
        shape = tuple(map(_shape_of, arguments))
        if shape not in self._versions:
            with _compiling:
                # Another thread may have made it meanwhile.
                if shape not in self._versions:
                    ready = all(map(compilable, arguments))
                    self._versions[shape] = _compile(self._function, arguments) if ready else self._function
        return self._versions[shape](*arguments)


def _shape_of(value: Any) -> Any:
    """All that a value's compiled type depends on. A state's arrays keep their types, so its class will do."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.c_contiguous, value.flags.writeable
    if isinstance(value, tuple):
        parts = (part for part in value if not isinstance(part, np.ndarray))
        return type(value), *map(_shape_of, parts)
    return type(value)


def _compile(function: Callable[..., _Result], arguments: tuple[Any, ...]) -> Callable[..., _Result]:
    import numba

    if numba.config.DISABLE_JIT:
        return function
    while _unregistered:
        _unregistered.pop()()
    signature = tuple(map(numba.typeof, arguments))
    compiler = functools.partial(numba.njit, signature, nogil=True, **_OPTIONS, **_pipeline("Whole"))
    brought = {function.__module__}.union(*map(_modules_of, arguments))
    if not all(name.startswith("driftlab.") for name in brought):
        return compiler()(function)

    name = f"{function.__module__}.{function.__name__}{signature}"
    return compile_once(lambda cache: compiler(cache=cache)(function), name, brought)


def _modules_of(value: Any) -> set[str]:
    """The modules whose code a value brings along."""
    return {type(value).__module__}.union(*map(_modules_of, value)) if isinstance(value, tuple) else set()


def _register_method(name: str) -> None:
    from numba import types
    from numba.extending import overload_method

    def resolve(target: Any, *_: Any) -> Any:
        return getattr(target.instance_class, name, None)

    resolve.__signature__ = inspect.signature(_methods[name])  # type: ignore[attr-defined]
    overload_method(types.BaseNamedTuple, name, strict=False, jit_options=_inner_options(inline=True))(resolve)


def _register_function(function: Callable[..., Any], resolve: Callable[..., Any], inline: bool) -> None:
    from numba.extending import overload

    resolve.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    overload(function, strict=False, jit_options=_inner_options(inline))(resolve)


def _inner_options(inline: bool) -> dict[str, Any]:
    linking = _pipeline("Inlined" if inline else "LinkOnly") or {"forceinline": inline}
    return {**_OPTIONS, "no_cpython_wrapper": True, **linking}


def _pipeline(name: str) -> dict[str, Any]:
    import numba

    if numba.version_info.short not in _LINK_ONLY_RELEASES:
        return {}
    from driftlab.jit import pipelines

    return {"pipeline_class": getattr(pipelines, name)}
