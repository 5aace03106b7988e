// RUN: tosa-ext opt %s --split-input-file --verify-diagnostics -p 'tosa-validate{level=none profiles=pro_int extensions=int4,bf16}'
// RUN: not tosa-ext opt %s -p 'tosa-validate{level=4k}' --split-input-file 2>&1 | filecheck %s
// CHECK: tosa-validate has no level '4k'; choose from 8k, none

func.func @abs(%a: tensor<?x1x1x1x1x1x1xi32>) {
  %0 = tosa.abs %a : (tensor<?x1x1x1x1x1x1xi32>) -> tensor<*xi32>
  return
}

// -----

func.func @identity(%a: tensor<2xi4>) {
  %0 = tosa.identity %a : (tensor<2xi4>) -> tensor<2xi4>
  return
}

// -----

func.func @abs(%a: tensor<2xf32>) {
  // expected-error @below {{needs pro_fp for the types f32 -> f32}}
  %0 = tosa.abs %a : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @abs(%a: tensor<2xbf16>) {
  // expected-error @below {{needs bf16 for the types bf16 -> bf16}}
  %0 = tosa.abs %a : (tensor<2xbf16>) -> tensor<2xbf16>
  return
}

// -----

func.func @clamp(%a: tensor<2xi16>) {
  // expected-error @below {{needs int16 for the types i16 -> i16}}
  %0 = tosa.clamp %a {min_val = 0 : i16, max_val = 1 : i16} : (tensor<2xi16>) -> tensor<2xi16>
  return
}

// -----

func.func @negate(%a: tensor<2xi8>, %b: tensor<1xi8>) {
  %c2 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-error @below {{needs a constant input1_zp, or the extension dynamic}}
  %0 = tosa.negate %a, %b, %c2 : (tensor<2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2xi8>
  return
}

// -----

// expected-error @below {{needs pro_int and variable for the types i8}}
tosa.variable @v : tensor<2xi8>
