import pytest

import tosa_ext
from tosa_ext.dialects.equivalence import same_program


def branch(result, inner, argument="tensor<2xf32>"):
    return f"""
    {result} = tosa.cond_if %c (%a = %x) : tensor<i1> (tensor<2xf32>) -> tensor<2xf32> {{
    ^bb0(%a: {argument}):
      {inner}
      %y = tosa.cast %n : ({inner.rpartition("-> ")[2]}) -> tensor<2xf32>
      tosa.yield %y : tensor<2xf32>
    }} else {{
    ^bb0(%a: tensor<2xf32>):
      tosa.yield %a : tensor<2xf32>
    }}"""


def function(body):
    return tosa_ext.parse(
        "func.func @main(%c: tensor<i1>, %x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {"
        f"{body}\n return %p, %q : tensor<2xf32>, tensor<2xf32>\n}}"
    )


def constant(values, more=""):
    return f'%n = "tosa.const"() <{{values = {values} : tensor<2xf16>}}> {more} : () -> tensor<2xf16>'


def cast(to, source="tensor<2xf32>"):
    return f"%n = tosa.cast %a : ({source}) -> {to}"


def count(module, name):
    return sum(op.name == name for op in module.walk())


PAIRS = {
    "inner type": ([cast("tensor<2xi8>")], [cast("tensor<2xi16>")]),
    "sign of zero": ([constant("dense<0.0>")], [constant("dense<-0.0>")]),
    "NaN payload": ([constant("dense<0x7E00>")], [constant("dense<0x7E01>")]),
    "sign of an attribute": ([constant("dense<0.0>", "{x.y = 0.0}")], [constant("dense<0.0>", "{x.y = -0.0}")]),
    "type of an attribute": ([constant("dense<0.0>", "{x.y = 1}")], [constant("dense<0.0>", "{x.y = true}")]),
    "argument type": ([constant("dense<0.0>")], [constant("dense<0.0>"), "tensor<?xf32>"]),
}


@pytest.mark.parametrize(("one", "other"), PAIRS.values(), ids=PAIRS)
def test_branches_merge_only_if_they_are_the_same(one, other):
    same, different = (function(branch("%p", *one) + branch("%q", *second)) for second in (one, other))
    assert count(tosa_ext.transform(same, "cse"), "tosa.cond_if") == 1
    assert count(tosa_ext.transform(different, "cse"), "tosa.cond_if") == 2
    assert not same_program(same, different)
    assert same_program(different, tosa_ext.parse(tosa_ext.to_text(different, generic=True).replace("%y", "%z")))


def test_constants_whose_data_is_left_out_are_not_known_to_be_equal():
    elided = constant("dense_resource<__elided__>")
    module = function(branch("%p", elided) + branch("%q", elided))
    assert count(tosa_ext.transform(module, "cse"), "tosa.cond_if") == 2
    assert same_program(module, module.clone())


def test_the_order_of_operands_inside_a_region_counts():
    def difference(operands):
        return f"""%m = tosa.abs %a : (tensor<2xf32>) -> tensor<2xf32>
        %d = tosa.sub {operands} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
        %n = tosa.cast %d : (tensor<2xf32>) -> tensor<2xf16>"""

    module = function(branch("%p", difference("%a, %m")) + branch("%q", difference("%m, %a")))
    assert count(tosa_ext.transform(module, "cse"), "tosa.cond_if") == 2


@pytest.mark.parametrize("pipeline", ["cse", "dce"])
def test_a_region_with_an_effect_is_neither_merged_nor_removed(pipeline):
    checked = "check.expect_eq(%a, %x) : tensor<2xf32>\n" + cast("tensor<2xi8>")
    module = function("".join(branch(name, checked) for name in ("%p", "%q", "%unused")))
    assert count(tosa_ext.transform(module, pipeline), "tosa.cond_if") == 3


def test_dce_follows_uses_out_of_a_dead_region():
    feed = "%k = tosa.abs %x : (tensor<2xf32>) -> tensor<2xf32>"
    inner = cast("tensor<2xi8>")
    module = function(feed + branch("%unused", inner.replace("%a", "%k")) + branch("%p", inner) + branch("%q", inner))
    after = tosa_ext.transform(module, "dce")
    assert (count(after, "tosa.cond_if"), count(after, "tosa.abs")) == (2, 0)


BLOCKS = """func.func @main(%c: i1, %x: i32, %m: memref<i32>) -> i32 {
  %entry = arith.addi %x, %x : i32
  cf.cond_br %c, ^left, ^right
^left:
  %again = arith.addi %x, %x : i32
  %l = arith.muli %entry, %again : i32
  return %l : i32
^right:
  %r = arith.muli %entry, %entry : i32
  %before = memref.load %m[] : memref<i32>
  memref.store %r, %m[] : memref<i32>
  %after = memref.load %m[] : memref<i32>
  %change = arith.subi %after, %before : i32
  return %change : i32
^unreached:
  %u = arith.xori %x, %x : i32
  cf.br ^also
^also:
  return %u : i32
}"""


def test_only_what_is_sure_to_have_run_is_reused():
    after = tosa_ext.transform(tosa_ext.parse(BLOCKS), "cse,dce")
    names = ("arith.addi", "arith.muli", "memref.load", "memref.store", "arith.xori", "func.return")
    assert [count(after, name) for name in names] == [1, 2, 2, 1, 0, 2]
