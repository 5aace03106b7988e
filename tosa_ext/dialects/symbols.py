"""Finding a module's function or variable by its name, in constant time."""

from weakref import WeakKeyDictionary, WeakValueDictionary

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Operation

# The indexes stand beside the modules, which stay plain data, and keep neither a module nor an op alive.
_INDEXES: WeakKeyDictionary[ModuleOp, WeakValueDictionary[str, Operation]] = WeakKeyDictionary()


def find_symbol(module: ModuleOp, name: str) -> Operation | None:
    """The op of this name that stands directly in the module. An index that proves out of date is made anew."""
    found = _INDEXES[module].get(name) if module in _INDEXES else None
    if found is not None and found.parent_op() is module and _name_of(found) == name:
        return found
    named = {key: op for op in reversed(module.ops) if (key := _name_of(op)) is not None}
    _INDEXES[module] = WeakValueDictionary(named)
    return named.get(name)


def _name_of(op: Operation) -> str | None:
    name = op.properties.get("sym_name")
    return name.data if isinstance(name, StringAttr) else None
