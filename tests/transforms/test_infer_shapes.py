import tosa_ext
from tosa_ext.dialects.functions import entry_function

OPEN = "tensor<?x?xf32>"


def growing(depth, rows):
    """Doubles `rows`, after as many loops in one another, each of which doubles a fresh start."""
    if not depth:
        return f"%r0 = circle.concatenation {rows}, {rows} {{axis = 0 : i32}} : ({OPEN}, {OPEN}) -> {OPEN}"
    return f"""
    %start{depth} = "circle.pseudo_const"() {{value = dense<1.0> : tensor<1x3xf32>}} : () -> tensor<1x3xf32>
    %w{depth} = circle.while %start{depth} : (tensor<1x3xf32>) -> {OPEN} {{
    ^bb0(%tested: {OPEN}):
      %more = "circle.pseudo_const"() {{value = dense<false> : tensor<i1>}} : () -> tensor<i1>
      circle.yield %more : tensor<i1>
    }} do {{
    ^bb0(%a{depth}: {OPEN}):
      {growing(depth - 1, f"%a{depth}")}
      circle.yield %r{depth - 1} : {OPEN}
    }}
    %r{depth} = circle.concatenation %w{depth}, %w{depth} {{axis = 0 : i32}} : ({OPEN}, {OPEN}) -> {OPEN}"""


def test_deeply_nested_loops_settle():
    """Two rounds of each loop for each round of the one around it would never end."""
    text = f"func.func @main() -> {OPEN} {{ {growing(30, None)} return %r30 : {OPEN} }}"
    (result,) = entry_function(tosa_ext.transform(tosa_ext.parse(text), "infer-shapes")).function_type.outputs
    assert str(result) == "tensor<?x3xf32>"


def test_a_callee_keeps_its_result_type_for_a_call_that_is_not_followed():
    module = tosa_ext.parse("""
    func.func private @f(%x: tensor<4xf32>) -> tensor<?xf32> {
      %0 = tosa.abs %x : (tensor<4xf32>) -> tensor<?xf32>
      return %0 : tensor<?xf32>
    }
    func.func @main(%x: tensor<4xf32>) -> tensor<?xf32> {
      cf.br ^later
    ^later:
      %0 = call @f(%x) : (tensor<4xf32>) -> tensor<?xf32>
      return %0 : tensor<?xf32>
    }""")
    assert tosa_ext.to_text(tosa_ext.transform(module, "infer-shapes")) == tosa_ext.to_text(module)
