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
from functools import lru_cache, partial
from numbers import Number
from types import CodeType, FunctionType, MethodType, ModuleType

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

    An attribute that those methods assign, such as a count of calls, is no setting.
    """
    members: dict[str, object] = {}
    methods = list(filter(inspect.isfunction, [inspect.unwrap(entry)]))
    for method in methods:
        for name in set(_names_in_code(method.__code__)) - members.keys():
            member = inspect.getattr_static(owner, name, None)
            if inspect.ismemberdescriptor(member):  # a slot
                member = getattr(owner, name, None)
            members[name] = member = _inside(member)
            if inspect.isfunction(member) and not is_library(member):
                methods.append(member)
    source = "".join(_source(method.__code__) for method in methods)
    for name, member in sorted(members.items()):
        if member is not None and not re.search(rf"\.{name} [-+*/|]?= ", source):
            yield name, repr(member) if isinstance(member, Number | re.Pattern) else member


def _inside(member: object) -> object:
    if isinstance(member, property):
        return member.fget
    return member.__func__ if isinstance(member, staticmethod | classmethod) else member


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
