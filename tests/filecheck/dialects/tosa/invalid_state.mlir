// RUN: tosa-ext opt %s --split-input-file --verify-diagnostics -p 'tosa-validate{level=none}'

func.func @undeclared() {
  // expected-error @below {{no tosa.variable declares "v"}}
  %0 = tosa.variable_read @v : tensor<2xf32>
  return
}

// -----

tosa.variable @v : tensor<2xf32>
func.func @read_as_another_type() {
  // expected-error @below {{the result tensor<2xf16> must match variable "v", a tensor<2xf32>}}
  %0 = tosa.variable_read @v : tensor<2xf16>
  return
}

// -----

tosa.variable @v : tensor<2xf32>
func.func @written_in_another_shape(%x: tensor<3xf32>) {
  // expected-error @below {{the input tensor<3xf32> must match variable "v", a tensor<2xf32>}}
  tosa.variable_write @v, %x : tensor<3xf32>
  return
}

// -----

// expected-error @below {{initial_value tensor<3xi8> must match variable "v", a tensor<2xi8>}}
"tosa.variable"() <{sym_name = "v", type = i8, var_shape = dense<2> : tensor<1xindex>, initial_value = dense<0> : tensor<3xi8>}> : () -> ()

// -----

func.func @variable_in_function() {
  // expected-error @below {{must stand directly in a module}}
  tosa.variable @v : tensor<2xf32>
  return
}

// -----

func.func @wide_condition(%c: tensor<2xi1>) {
  // expected-error @below {{the condition must be one i1 element, got tensor<2xi1>}}
  %0 = tosa.cond_if %c : tensor<2xi1> -> tensor<2xi1> {
    tosa.yield %c : tensor<2xi1>
  } else {
    tosa.yield %c : tensor<2xi1>
  }
  return
}

// -----

func.func @branches_differ(%c: tensor<i1>, %x: tensor<f32>) {
  // expected-error @below {{the else region's results (tensor<f32>) must match the op's (tensor<i1>)}}
  %0 = tosa.cond_if %c : tensor<i1> -> tensor<i1> {
    tosa.yield %c : tensor<i1>
  } else {
    tosa.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @body_changes_type(%c: tensor<i1>, %x: tensor<f32>) {
  // expected-error @below {{must match the body's results (tensor<f32>)}}
  %0 = tosa.while_loop (%a = %c) : (tensor<i1>) -> tensor<i1> {
    tosa.yield %a : tensor<i1>
  } do {
  ^bb0(%a: tensor<i1>):
    tosa.yield %x : tensor<f32>
  }
  return
}

// -----

func.func @cast_to_another_shape(%x: tensor<2xf32>) {
  // expected-error @below {{tensor<3xf32> is incompatible with the inferred type tensor<2xf32>}}
  %0 = tensor.cast %x : tensor<2xf32> to tensor<3xf32>
  return
}

// -----

func.func @inline_attribute_twice(%x: tensor<2xf32>) {
  // expected-error @below {{duplicate attribute 'axis'}}
  %0 = tosa.reverse %x axis(0) {axis = 0 : i32} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @inline_attribute_mistyped(%x: tensor<2xf32>) {
  // expected-error @below {{got 'axes'; did you mean 'axis'?}}
  %0 = tosa.reverse %x axes(0) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @inline_attribute_too_large(%x: tensor<2xf32>) {
  // expected-error @below {{attribute 'axis' must be an i32 integer, got 4294967296 : i64}}
  %0 = tosa.reverse %x axis(4294967296) : (tensor<2xf32>) -> tensor<2xf32>
  return
}
