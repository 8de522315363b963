"""Look into a user's functions without running them."""

import ast
import hashlib
import inspect
import linecache
import re
import sysconfig
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cached_property, lru_cache, partial
from numbers import Number
from types import CodeType, FunctionType, MethodType, ModuleType

from ..models.secrets import is_credential

_INSTALLED = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
# An environment may be layered on others, as with --system-site-packages or `uv run --with`.
_OTHER_SITE = re.compile(r"[/\\](?:site|dist)-packages[/\\]")


def is_ours(function: object) -> bool:
    return (getattr(function, "__module__", None) or "").startswith("pytest_llmmath.")


def is_library(function: Callable[..., object]) -> bool:
    code = getattr(inspect.unwrap(function), "__code__", None)
    file = code.co_filename if code else ""
    return is_ours(function) or file.startswith(_INSTALLED) or bool(_OTHER_SITE.search(file))


def _names_in_code(code: CodeType) -> Iterator[str]:
    """The globals and attributes that the code names, in its inner functions too."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in_code(constant)


def _functions_named(function: FunctionType) -> list[FunctionType]:
    """The project's functions that it names: as globals, or in a module or a class."""
    names = sorted(set(_names_in_code(function.__code__)))
    found = [function.__globals__.get(name) for name in names]
    holders = [value for value in found if isinstance(value, ModuleType | type)]
    found += [vars(holder).get(name) for holder in holders for name in names]
    return [value for value in found if inspect.isfunction(value) and not is_library(value)]


def ignores_first_argument(function: object) -> bool:
    """True only for a plain function whose source never names it."""
    if not inspect.isfunction(function) or function.__code__.co_argcount != 2:
        return False
    code = function.__code__
    return len(re.findall(rf"\b{code.co_varnames[0]}\b", _source(code))) == 1


def grader_settings(grader: Callable[..., object]) -> dict[str, str]:
    """What a result records of a user's grader, so that an edit to it can be noticed."""
    digest = hashlib.sha256(repr(list(_parts(grader, set()))).encode()).hexdigest()
    return {"grader": getattr(grader, "__name__", "custom"), "grader_code": digest[:12]}


def _parts(value: object, seen: set[object]) -> Iterator[str]:
    """The source of a function and of the project's that it calls, and the constants they use.

    Mutable containers and lower-case globals are left out: a run may change them.
    """
    if isinstance(value, str | int | float | None):
        yield repr(value)
    elif isinstance(value, tuple):
        for each in value:
            yield from _parts(each, seen)
    elif isinstance(value, partial):
        yield from _parts((value.func, value.args, *sorted(value.keywords.items())), seen)
    elif inspect.ismethod(value):
        yield from _parts(value.__func__, seen)
        if (owner := id(value.__self__)) not in seen and not is_library(value):
            seen.add(owner)
            yield from _parts(tuple(_members(value.__self__, value.__func__)), seen)
    elif callable(value):
        function = inspect.unwrap(value)
        if not inspect.isfunction(function):
            if inspect.isfunction(call := type(value).__call__):
                yield from _parts(MethodType(call, value), seen)
        elif function not in seen and not is_library(function):
            seen.add(function)
            yield _source(function.__code__)
            yield from _parts(tuple(_used_by(function)), seen)


def _members(owner: object, entry: Callable[..., object]) -> Iterator[object]:
    """The attributes and methods that an object's method reaches.

    An attribute that those methods assign, such as a count of calls, is no setting. Nor is a key.
    """
    members: dict[str, list[object]] = {}
    methods = list(filter(inspect.isfunction, [inspect.unwrap(entry)]))
    for method in methods:
        for name in set(_names_in_code(method.__code__)) - members.keys():
            members[name] = _definitions(owner, name)
            methods += [m for m in members[name] if inspect.isfunction(m) and not is_library(m)]
    nodes = ast.walk(ast.parse("\n".join(_source(method.__code__) for method in methods)))
    attributes = (node for node in nodes if isinstance(node, ast.Attribute))
    assigned = {node.attr for node in attributes if isinstance(node.ctx, ast.Store)}
    for name, values in sorted(members.items()):
        written = re.sub(r"^_[^_]\w*?(?=__)", "", name)  # Python prefixes a private name
        if values and written not in assigned and not is_credential(name.lstrip("_")):
            yield name, *map(_setting, values)


def _definitions(owner: object, name: str) -> list[object]:
    """An object's attribute, or else the function in each of its classes, for `super` to reach."""
    found = [vars(kind)[name] for kind in type(owner).__mro__[:-1] if name in vars(kind)]
    if found and isinstance(found[0], cached_property):  # whose value appears with the first use
        return [found[0].func]
    if name in getattr(owner, "__dict__", ()) or any(map(inspect.ismemberdescriptor, found)):
        return [getattr(owner, name, None)]
    inner = (each.fget if isinstance(each, property) else each for each in found)
    return [getattr(each, "__wrapped__", each) for each in inner]


def _setting(value: object) -> object:
    """What cannot change during a run, in a form that `_parts` reads."""
    if isinstance(value, Number | Enum | re.Pattern):
        return repr(value)
    if isinstance(value, frozenset):
        return tuple(sorted(map(str, value)))
    if is_dataclass(value) and not isinstance(value, type) and not callable(value):
        is_frozen = value.__dataclass_params__.frozen  # type: ignore[attr-defined]
        names = (each.name for each in fields(value) if is_frozen and not is_credential(each.name))
        return tuple(_setting(getattr(value, name)) for name in names)
    return value


def _used_by(function: FunctionType) -> Iterator[object]:
    yield from function.__defaults__ or ()
    yield from (function.__kwdefaults__ or {}).values()
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # not yet assigned
            yield cell.cell_contents
    yield from _functions_named(function)
    for name in sorted(function.__globals__.keys() & _names_in_code(function.__code__)):
        if callable(value := function.__globals__[name]) or name.isupper():
            yield value


def _source(code: CodeType) -> str:
    linecache.checkcache(code.co_filename)
    text = "".join(linecache.getlines(code.co_filename))
    return _functions(text).get((code.co_name, code.co_firstlineno), "")


@lru_cache(maxsize=16)
def _functions(text: str) -> dict[tuple[str, int], str]:
    """A file's functions by name and line, without comments or layout."""
    found: dict[tuple[str, int], str] = defaultdict(str)
    with suppress(SyntaxError):
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Lambda | ast.FunctionDef | ast.AsyncFunctionDef):
                first = next(iter(getattr(node, "decorator_list", ())), node)
                # Versions of Python choose different quotes.
                source = ast.unparse(node).replace('"', "'")
                found[getattr(node, "name", "<lambda>"), first.lineno] += source
    return found
