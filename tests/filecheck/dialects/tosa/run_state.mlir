// RUN: not tosa-ext run %s 2>&1 | filecheck %s
// RUN: not tosa-ext run %s -p canonicalize,cse,dce,infer-shapes 2>&1 | filecheck %s

tosa.variable @total = dense<1.0> : tensor<f32>
tosa.variable @blank : tensor<f32>

// The loop's result is unused, and the two reads look alike; neither may be optimised away.
// CHECK: PASS: loop_doubles_a_variable
func.func @loop_doubles_a_variable() {
  %before = tosa.variable_read @total : tensor<f32>
  %three = tosa.const values(dense<3> : tensor<i32>) : () -> tensor<i32>
  %one = tosa.const values(dense<1> : tensor<i32>) : () -> tensor<i32>
  %unused = tosa.while_loop (%i = %one) : (tensor<i32>) -> tensor<i32> {
    %more = tosa.greater_equal %three, %i : (tensor<i32>, tensor<i32>) -> tensor<i1>
    tosa.yield %more : tensor<i1>
  } do {
  ^bb0(%i: tensor<i32>):
    %old = tosa.variable_read @total : tensor<f32>
    %new = tosa.add %old, %old : (tensor<f32>, tensor<f32>) -> tensor<f32>
    tosa.variable_write @total, %new : tensor<f32>
    %next = tosa.add %i, %one : (tensor<i32>, tensor<i32>) -> tensor<i32>
    tosa.yield %next : tensor<i32>
  }
  %after = tosa.variable_read @total : tensor<f32>
  check.expect_eq_const(%before, dense<1.0> : tensor<f32>) : tensor<f32>
  check.expect_eq_const(%after, dense<8.0> : tensor<f32>) : tensor<f32>
  return
}

// CHECK: PASS: only_one_branch_runs
func.func @only_one_branch_runs() {
  %false = arith.constant dense<false> : tensor<1xi1>
  %x = arith.constant dense<[-7, 0]> : tensor<2xi32>
  %y = tosa.cond_if %false (%a = %x) : tensor<1xi1> (tensor<2xi32>) -> tensor<2xi32> {
  ^bb0(%a: tensor<2xi32>):
    %fails = tosa.intdiv %a, %a : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
    tosa.yield %fails : tensor<2xi32>
  } else {
  ^bb0(%a: tensor<2xi32>):
    %size = tosa.abs %a : (tensor<2xi32>) -> tensor<2xi32>
    tosa.yield %size : tensor<2xi32>
  }
  check.expect_eq_const(%y, dense<[7, 0]> : tensor<2xi32>) : tensor<2xi32>
  return
}

// CHECK: FAIL: read_before_write
func.func @read_before_write() {
  // CHECK-NEXT: run_state.mlir:[[# @LINE + 1]]:8: error: 'tosa.variable_read' op reads variable "blank", which has no initial value, before any write
  %x = tosa.variable_read @blank : tensor<f32>
  check.expect_eq(%x, %x) : tensor<f32>
  return
}

// CHECK: FAIL: custom_without_kernel
// CHECK-NEXT: 'tosa.custom' op "fused" of domain "npu" has no kernel
func.func @custom_without_kernel() {
  %x = tosa.custom {operator_name = "fused", domain_name = "npu", implementation_attrs = ""} : () -> tensor<f32>
  check.expect_eq(%x, %x) : tensor<f32>
  return
}
