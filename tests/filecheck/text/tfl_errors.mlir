// RUN: tosa-ext opt %s --split-input-file --verify-diagnostics

func.func @typo(%x: tensor<2xf32>) {
  // expected-error @+1 {{has no counterpart in the circle dialect; did you mean 'tfl.add'?}}
  %y = tfl.addd %x, %x : tensor<2xf32>
  return
}

// -----

func.func @attribute_that_would_be_ignored(%x: tensor<2xf32>) {
  // expected-error @+1 {{has the attribute 'fused_activation_function', which 'circle.maximum' lacks}}
  %y = tfl.maximum %x, %x {fused_activation_function = "RELU"} : tensor<2xf32>
  return
}

// -----

func.func @value_that_does_not_fit(%x: tensor<2xf32>) {
  // expected-error @+1 {{attribute 'axis' must be an i32 integer}}
  %y = "tfl.concatenation"(%x) {axis = 4294967296 : i64} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @other_qtype(%x: tensor<2xf32>) {
  // expected-error @+1 {{has a qtype that differs from its result's type}}
  %y = "tfl.quantize"(%x) {qtype = tensor<2x!quant.uniform<i8:f32, 0.5>>} : (tensor<2xf32>) -> tensor<2x!quant.uniform<i8:f32, 1.0>>
  return
}

// -----

func.func @zero_is_no_copy(%x: tensor<2x3xf32>) {
  %shape = arith.constant dense<[0, 3]> : tensor<2xi32>
  // expected-error @+1 {{'circle.reshape' op}}
  %y = "tfl.reshape"(%x, %shape) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @state_with_data(%x: tensor<1x1x1xf32>, %w: tensor<1x1xf32>, %b: tensor<1xf32>) {
  // expected-error @+1 {{is the state of a recurrent op, which starts with zeros whatever it holds}}
  %state = arith.constant dense<1.0> : tensor<1x1xf32>
  %y = "tfl.unidirectional_sequence_rnn"(%x, %w, %w, %b, %state) {time_major = false} : (tensor<1x1x1xf32>, tensor<1x1xf32>, tensor<1x1xf32>, tensor<1xf32>, tensor<1x1xf32>) -> tensor<1x1x1xf32>
  return
}

// -----

func.func @state_used_later(%x: tensor<1x1x1xf32>, %w: tensor<1x1xf32>, %b: tensor<1xf32>, %state: tensor<1x1xf32>) -> tensor<1x1xf32> {
  // expected-error @+1 {{changes operand #4 in place, so nothing else may use that value}}
  %y = "tfl.unidirectional_sequence_rnn"(%x, %w, %w, %b, %state) {time_major = false} : (tensor<1x1x1xf32>, tensor<1x1xf32>, tensor<1x1xf32>, tensor<1xf32>, tensor<1x1xf32>) -> tensor<1x1x1xf32>
  return %state : tensor<1x1xf32>
}

// -----

func.func @no_initializer() {
  // expected-error @+1 {{needs the name of a function of this file as its 'session_init_function'}}
  "tfl.call_once"() {session_init_function = "absent"} : () -> ()
  return
}

// -----

func.func @variable_from_outside_a_loop() {
  %go = "tfl.pseudo_const"() {tfl.is_variable, value = dense<true> : tensor<i1>} : () -> tensor<i1>
  // expected-error @+1 {{uses a variable tensor from outside it, which is not supported}}
  "tfl.while"() ({ "tfl.yield"(%go) : (tensor<i1>) -> () }, { "tfl.yield"() : () -> () }) : () -> ()
  return
}
