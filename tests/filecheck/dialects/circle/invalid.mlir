// RUN: tosa-ext opt %s --split-input-file --verify-diagnostics

func.func @declared_shape(%a: tensor<2x1xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{result type tensor<2x4xf32> is incompatible with the inferred type tensor<2x3xf32>}}
  %0 = circle.add %a, %b : (tensor<2x1xf32>, tensor<3xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @declared_element(%a: tensor<2xf32>) {
  // expected-error @+1 {{result type tensor<2xi32> is incompatible with the inferred type tensor<2xf32>}}
  %0 = circle.neg %a : (tensor<2xf32>) -> tensor<2xi32>
  return
}

// -----

func.func @mixed_elements(%a: tensor<2xf32>, %b: tensor<2xi32>) {
  // expected-error @+1 {{operands must have one element type, got f32 and i32}}
  %0 = circle.mul %a, %b : (tensor<2xf32>, tensor<2xi32>) -> tensor<2xf32>
  return
}

// -----

func.func @unsupported_element(%a: tensor<2xi32>) {
  // expected-error @+1 {{input must have elements of f32 or qi8 or qu8 or qi16, got i32}}
  %0 = circle.logistic %a : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

func.func @activation(%a: tensor<2xf32>, %b: tensor<2xf32>) {
  // expected-error @+1 {{attribute 'fused_activation_function' must be one of}}
  %0 = circle.div %a, %b {fused_activation_function = "GELU"} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @inner_dimensions(%a: tensor<4x8xf32>, %b: tensor<6x5xf32>) {
  // expected-error @+1 {{the inner dimensions must agree, got 8 and 6}}
  %0 = circle.batch_matmul %a, %b : (tensor<4x8xf32>, tensor<6x5xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @axis(%a: tensor<2xf32>, %b: tensor<2xf32>) {
  // expected-error @+1 {{axis must be in [-1, 1), got 1}}
  %0 = circle.concatenation %a, %b {axis = 1 : i32} : (tensor<2xf32>, tensor<2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @weights_rank(%a: tensor<1x4xf32>, %b: tensor<4xf32>) {
  // expected-error @+1 {{weights must have rank 2, got shape [4]}}
  %0 = circle.fully_connected %a, %b : (tensor<1x4xf32>, tensor<4xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @weights_element(%a: tensor<1x4x!quant.uniform<i8:f32, 0.5>>, %b: tensor<2x4xf32>) {
  // expected-error @+1 {{for an input of qi8, the weights must have elements of qi8 or qi4 or qi2, got f32}}
  %0 = circle.fully_connected %a, %b : (tensor<1x4x!quant.uniform<i8:f32, 0.5>>, tensor<2x4xf32>) -> tensor<1x2x!quant.uniform<i8:f32, 0.5>>
  return
}

// -----

func.func @scales_for_each_channel(%a: tensor<1x4xf32>, %b: tensor<3x4x!quant.uniform<i8:f32:0, {0.5, 0.25}>>) {
  // expected-error @+1 {{2 scales along axis 0 do not fit the shape [3, 4]}}
  %0 = circle.fully_connected %a, %b : (tensor<1x4xf32>, tensor<3x4x!quant.uniform<i8:f32:0, {0.5, 0.25}>>) -> tensor<*xf32>
  return
}

// -----

func.func @quantized_axis(%a: tensor<1x2xf32>, %b: tensor<3x2x!quant.uniform<i8:f32:1, {0.5, 0.25}>>) {
  // expected-error @+1 {{weights can be quantized along axis 0 only, got 1}}
  %0 = circle.fully_connected %a, %b : (tensor<1x2xf32>, tensor<3x2x!quant.uniform<i8:f32:1, {0.5, 0.25}>>) -> tensor<*xf32>
  return
}

// -----

func.func @per_axis_data(%a: tensor<2x!quant.uniform<i8:f32:0, {0.5, 0.25}>>) {
  // expected-error @+1 {{operand 0 must not be quantized per axis}}
  %0 = circle.logistic %a : (tensor<2x!quant.uniform<i8:f32:0, {0.5, 0.25}>>) -> tensor<2x!quant.uniform<i8:f32, 0.5>>
  return
}

// -----

func.func @zero_point(%a: tensor<2xf32>) {
  // expected-error @+1 {{a zero point must lie in the stored range [0, 255], got -1}}
  %0 = circle.quantize %a : (tensor<2xf32>) -> tensor<2x!quant.uniform<u8:f32, 0.5:-1>>
  return
}

// -----

func.func @quantize_to_float(%a: tensor<2xf32>) {
  // expected-error @+1 {{the result must have elements of qi8}}
  %0 = circle.quantize %a : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @paddings_element(%a: tensor<2xf32>, %b: tensor<1x2xf32>) {
  // expected-error @+1 {{paddings must have elements of i32 or i64, got f32}}
  %0 = circle.pad %a, %b : (tensor<2xf32>, tensor<1x2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @range_operand(%a: tensor<2xf32>, %b: tensor<1xf32>, %c: tensor<1xf32>) {
  // expected-error @+1 {{start must be one element, got shape [2]}}
  %0 = circle.range %a, %b, %c : (tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @reshape_to_nothing(%a: tensor<2xf32>) {
  // expected-error @+1 {{needs a shape operand or the attribute 'new_shape'}}
  %0 = circle.reshape %a : (tensor<2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @scalar_softmax(%a: tensor<f32>) {
  // expected-error @+1 {{input must have at least rank 1}}
  %0 = circle.softmax %a : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @zero_stride(%a: tensor<?xf32>) {
  %b = circle.pseudo_const {value = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %c = circle.pseudo_const {value = dense<1> : tensor<1xi32>} : () -> tensor<1xi32>
  %d = circle.pseudo_const {value = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  // expected-error @+1 {{strides must not be 0}}
  %0 = circle.strided_slice %a, %b, %c, %d : (tensor<?xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<*xf32>
  return
}

// -----

func.func @index(%a: tensor<3xf32>) {
  %b = circle.pseudo_const {value = dense<3> : tensor<1xi32>} : () -> tensor<1xi32>
  %c = circle.pseudo_const {value = dense<4> : tensor<1xi32>} : () -> tensor<1xi32>
  %d = circle.pseudo_const {value = dense<1> : tensor<1xi32>} : () -> tensor<1xi32>
  // expected-error @+1 {{index 3 is outside axis 0, of size 3}}
  %0 = circle.strided_slice %a, %b, %c, %d {shrink_axis_mask = 1 : i32} : (tensor<3xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<*xf32>
  return
}

// -----

func.func @two_ellipses(%a: tensor<3xf32>, %b: tensor<2xi32>, %c: tensor<2xi32>, %d: tensor<2xi32>) {
  // expected-error @+1 {{ellipsis_mask may have one bit set, got 3}}
  %0 = circle.strided_slice %a, %b, %c, %d {ellipsis_mask = 3 : i32} : (tensor<3xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<*xf32>
  return
}

// -----

func.func @too_many_axes(%a: tensor<3xf32>, %b: tensor<2xi32>, %c: tensor<2xi32>, %d: tensor<2xi32>) {
  // expected-error @+1 {{slices 2 axes, but the input has rank 1}}
  %0 = circle.strided_slice %a, %b, %c, %d : (tensor<3xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<*xf32>
  return
}

// -----

func.func @image_rank(%a: tensor<4x4x1xf32>) {
  %b = circle.pseudo_const {value = dense<8> : tensor<2xi32>} : () -> tensor<2xi32>
  // expected-error @+1 {{input must have rank 4, got shape [4, 4, 1]}}
  %0 = circle.resize_nearest_neighbor %a, %b : (tensor<4x4x1xf32>, tensor<2xi32>) -> tensor<*xf32>
  return
}

// -----

func.func @size_element(%a: tensor<1x4x4x1xf32>, %b: tensor<2xi64>) {
  // expected-error @+1 {{size must have elements of i32, got i64}}
  %0 = circle.resize_nearest_neighbor %a, %b : (tensor<1x4x4x1xf32>, tensor<2xi64>) -> tensor<*xf32>
  return
}

// -----

func.func @size_zero(%a: tensor<1x4x4x1xf32>) {
  %b = circle.pseudo_const {value = dense<[0, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
  // expected-error @+1 {{size must be positive, got [0, 2]}}
  %0 = circle.resize_nearest_neighbor %a, %b : (tensor<1x4x4x1xf32>, tensor<2xi32>) -> tensor<*xf32>
  return
}

// -----

func.func @groups(%a: tensor<1x4x4x5xf32>, %b: tensor<4x1x1x2xf32>) {
  // expected-error @+1 {{the input's channels must be a multiple of the weights', got 5 and 2}}
  %0 = circle.conv_2d %a, %b : (tensor<1x4x4x5xf32>, tensor<4x1x1x2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @window(%a: tensor<1x2x2x1xf32>) {
  // expected-error @+1 {{with VALID padding the window must fit the input, got 3 > 2}}
  %0 = circle.max_pool_2d %a {filter_height = 3 : i32, padding = "VALID"} : (tensor<1x2x2x1xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @gather_index(%a: tensor<3xf32>) {
  %b = circle.pseudo_const {value = dense<3> : tensor<1xi32>} : () -> tensor<1xi32>
  // expected-error @+1 {{indices must be in [0, 3), got 3}}
  %0 = circle.gather %a, %b : (tensor<3xf32>, tensor<1xi32>) -> tensor<*xf32>
  return
}

// -----

func.func @branches_differ(%c: tensor<i1>, %x: tensor<2xf32>, %y: tensor<3xf32>) {
  // expected-error @+1 {{the then region's results (tensor<2xf32>) must match}}
  %0 = circle.if %c, %x, %y : (tensor<i1>, tensor<2xf32>, tensor<3xf32>) -> tensor<?xf32> {
  ^bb0(%a: tensor<2xf32>, %b: tensor<3xf32>):
    circle.yield %a : tensor<2xf32>
  } else {
  ^bb0(%a: tensor<2xf32>, %b: tensor<3xf32>):
    circle.yield %b : tensor<3xf32>
  }
  return
}

// -----

func.func @outer_value(%c: tensor<i1>) {
  circle.while : () -> () {
    // expected-error @+1 {{is defined outside a region that is isolated from above}}
    circle.yield %c : tensor<i1>
  } do {
    circle.yield
  }
  return
}

// -----

func.func @tflite_spelling(%a: tensor<2x2xf32>) {
  // expected-error @+1 {{named adjoint_lhs and adjoint_rhs in Circle}}
  %0 = circle.batch_matmul %a, %a {adj_x = true} : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}
