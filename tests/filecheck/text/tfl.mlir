// TFLite's dialect is read as Circle. The expected values are worked out from the definitions of TFLite's ops.
// RUN: tosa-ext opt %s | filecheck %s
// RUN: tosa-ext run %s

// CHECK-LABEL: @custom_forms
// CHECK: %sum = circle.add %a, %a {fused_activation_function = "RELU"}
func.func @custom_forms() {
  %a = arith.constant dense<[1.0, -2.0]> : tensor<2xf32>
  %b = "tfl.pseudo_const"() <{value = dense<3.0> : tensor<f32>}> : () -> tensor<f32>
  %sum = tfl.add %a, %a {fused_activation_function = "RELU"} : tensor<2xf32>
  %old = tfl.mul(%sum, %b) {fused_activation_function = "NONE"} : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %new = tfl.sub(%old, %b) <{fused_activation_function = "NONE"}> : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  check.expect_eq_const(%new, dense<[3.0, -3.0]> : tensor<2xf32>) : tensor<2xf32>
  return
}

// CHECK-LABEL: @attributes
// CHECK: circle.batch_matmul %a, %a {adjoint_lhs = true, adjoint_rhs = false}
// CHECK: circle.squeeze %b {squeeze_dims = array<i32: 2>}
// CHECK: circle.mirror_pad %s, %p {mode = "SYMMETRIC"}
func.func @attributes() {
  %a = arith.constant dense<[[1.0, 2.0]]> : tensor<1x2xf32>
  %m = "tfl.batch_matmul"(%a, %a) <{adj_x = true, adj_y = false}> : (tensor<1x2xf32>, tensor<1x2xf32>) -> tensor<2x2xf32>
  check.expect_eq_const(%m, dense<[[1.0, 2.0], [2.0, 4.0]]> : tensor<2x2xf32>) : tensor<2x2xf32>
  %b = arith.constant dense<[[[1.0], [2.0]]]> : tensor<1x2x1xf32>
  %s = "tfl.squeeze"(%b) {squeeze_dims = [2]} : (tensor<1x2x1xf32>) -> tensor<1x2xf32>
  %p = arith.constant dense<[[0, 0], [1, 0]]> : tensor<2x2xi32>
  %r = "tfl.mirror_pad"(%s, %p) {mode = #tfl<mirror_pad_attr SYMMETRIC>} : (tensor<1x2xf32>, tensor<2x2xi32>) -> tensor<1x3xf32>
  check.expect_eq_const(%r, dense<[[1.0, 1.0, 2.0]]> : tensor<1x3xf32>) : tensor<1x3xf32>
  return
}

// Unsigned weights are written as signed integers of the same bits.
// CHECK-LABEL: @quantized
// CHECK: dense<[255, 126]> : tensor<2xui8>
!u8 = tensor<2x!quant.uniform<u8:f32, 0.5:128>>
!u4 = tensor<2x!quant.uniform<u4:f32, 1.0>>
!in = tensor<1x2x!quant.uniform<i8:f32, 1.0:-1>>
!weights = tensor<1x2x!quant.uniform<i8<-127:127>:f32, 0.5>>
!out = tensor<1x1x!quant.uniform<i8:f32, 0.5>>
func.func @quantized() {
  %u = "tfl.pseudo_qconst"() {qtype = !u8, value = dense<[-1, 126]> : tensor<2xi8>} : () -> !u8
  %real = "tfl.dequantize"(%u) : (!u8) -> tensor<2xf32>
  check.expect_eq_const(%real, dense<[63.5, -1.0]> : tensor<2xf32>) : tensor<2xf32>
  %n = "tfl.pseudo_qconst"() {qtype = !u4, value = dense<[-1, 7]> : tensor<2xi4>} : () -> !u4
  %nibbles = "tfl.dequantize"(%n) : (!u4) -> tensor<2xf32>
  check.expect_eq_const(%nibbles, dense<[15.0, 7.0]> : tensor<2xf32>) : tensor<2xf32>
  %x = arith.constant dense<[[2.0, 3.0]]> : tensor<1x2xf32>
  %q = "tfl.quantize"(%x) <{qtype = !in}> {volatile} : (tensor<1x2xf32>) -> !in
  %w = "tfl.pseudo_qconst"() <{qtype = !weights, value = dense<[[4, -1]]> : tensor<1x2xi8>}> : () -> !weights
  %none = "tfl.no_value"() <{value}> : () -> none
  %y = "tfl.fully_connected"(%q, %w, %none) <{fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}> : (!in, !weights, none) -> !out
  %z = "tfl.dequantize"(%y) : (!out) -> tensor<1x1xf32>
  check.expect_eq_const(%z, dense<2.5> : tensor<1x1xf32>) : tensor<1x1xf32>
  return
}

// In Circle this 0 would stand for the input's 2.
// CHECK-LABEL: @empty
// CHECK-SAME: {tosa_ext.name = "x:0"}) -> (tensor<0x5xf32> {tosa_ext.name = "y"})
// CHECK: circle.reshape %x, %shape {literal_zero = true}
func.func private @empty(%x: tensor<2x0xf32>) -> tensor<0x5xf32> attributes {tf.entry_function = {control_outputs = "", inputs = "x:0", outputs = "y"}} {
  %shape = arith.constant dense<[0, 5]> : tensor<2xi32>
  %y = "tfl.reshape"(%x, %shape) : (tensor<2x0xf32>, tensor<2xi32>) -> tensor<0x5xf32>
  return %y : tensor<0x5xf32>
}

// The loop uses an outer constant and an outer value: 3, 9, 15.
// CHECK-LABEL: @control_flow
// CHECK: circle.while %three, %six
func.func @control_flow() {
  %three = arith.constant dense<3> : tensor<i32>
  %ten = arith.constant dense<10> : tensor<i32>
  %six = tfl.add %three, %three {fused_activation_function = "NONE"} : tensor<i32>
  %last = "tfl.while"(%three) <{is_stateless = true}> ({
  ^bb0(%i: tensor<i32>):
    %more = tfl.less(%i, %ten) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tfl.yield"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: tensor<i32>):
    %next = tfl.add %i, %six {fused_activation_function = "NONE"} : tensor<i32>
    "tfl.yield"(%next) : (tensor<i32>) -> ()
  }) : (tensor<i32>) -> tensor<i32>
  %is_large = tfl.greater(%last, %ten) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %picked = "tfl.if"(%is_large) ({
    "tfl.yield"(%last) : (tensor<i32>) -> ()
  }, {
    "tfl.yield"(%six) : (tensor<i32>) -> ()
  }) : (tensor<i1>) -> tensor<i32>
  check.expect_eq_const(%picked, dense<15> : tensor<i32>) : tensor<i32>
  return
}

// CHECK-LABEL: func.func private @init
// CHECK: tensor<!circle.resource>
!handle = tensor<!tf_type.resource<tensor<f32>>>
func.func @init() {
  %h = "tfl.var_handle"() <{container = "", shared_name = "v"}> : () -> !handle
  %seven = arith.constant dense<7.0> : tensor<f32>
  "tfl.assign_variable"(%h, %seven) : (!handle, tensor<f32>) -> ()
  return
}

func.func @resource_variable() {
  "tfl.call_once"() <{session_init_function = "init"}> : () -> ()
  %h = "tfl.var_handle"() <{container = "", shared_name = "v"}> : () -> !handle
  %v = "tfl.read_variable"(%h) : (!handle) -> tensor<f32>
  check.expect_eq_const(%v, dense<7.0> : tensor<f32>) : tensor<f32>
  return
}

// A variable tensor starts with zeros, whatever its constant holds: 2 * 2 + 2 * 0 + 1, and then 2 * 2 + 2 * 5 + 1.
// CHECK-LABEL: @variable_tensor
// CHECK: circle.read_variable_tensor {tensor_name = "state"}
// CHECK: circle.write_variable_tensor {{.*}} {tensor_name = "state"}
!row = tensor<1x1xf32>
!steps = tensor<1x1x1xf32>
func.func @variable_tensor() {
  %x = arith.constant dense<2.0> : !steps
  %w = arith.constant dense<2.0> : !row
  %bias = arith.constant dense<1.0> : tensor<1xf32>
  %state = "tfl.pseudo_const"() <{value = dense<9.0> : !row}> {tfl.is_variable} : () -> !row
  %first = "tfl.unidirectional_sequence_rnn"(%x, %w, %w, %bias, %state) <{fused_activation_function = "NONE", time_major = false}> : (!steps, !row, !row, tensor<1xf32>, !row) -> !steps
  check.expect_eq_const(%first, dense<5.0> : !steps) : !steps
  %second = "tfl.unidirectional_sequence_rnn"(%x, %w, %w, %bias, %state) <{fused_activation_function = "NONE", time_major = false}> : (!steps, !row, !row, tensor<1xf32>, !row) -> !steps
  check.expect_eq_const(%second, dense<15.0> : !steps) : !steps
  return
}

// CHECK-LABEL: @sparse_and_composite
// CHECK: circle.stablehlo_composite {{.*}} composite_name = "odml.negate"
func.func @sparse_and_composite() {
  %sparse = "tfl.pseudo_sparse_const"() <{compressed_data = dense<[1.0, 2.0]> : tensor<2xf32>, s_param = #tfl.sparsity_parameter<traversal_order = [0, 1], block_map = [], dim_metadata = <format = DENSE, dense_size = 2, segments = [], indices = []>, <format = SPARSE_CSR, dense_size = 0, segments = [0, 1, 2], indices = [1, 0]>>, value = dense<0.0> : tensor<2x2xf32>}> : () -> tensor<2x2xf32>
  %full = "tfl.densify"(%sparse) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %y = stablehlo.composite "odml.negate" %full {composite_attributes = {epsilon = 0.5 : f32}, decomposition = @negate} : (tensor<2x2xf32>) -> tensor<2x2xf32>
  check.expect_eq_const(%y, dense<[[-0.0, -1.0], [-2.0, -0.0]]> : tensor<2x2xf32>) : tensor<2x2xf32>
  return
}

func.func private @negate(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %y = "tfl.neg"(%x) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @custom
// CHECK: circle.opaque %x {custom_options = dense<[1, 171]> : tensor<2xui8>, op_name = "CUSTOM Vendor"}
func.func private @custom(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = "tfl.custom"(%x) <{custom_code = "Vendor", custom_option = #tfl<const_bytes : "0x01AB">}> : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
