// RUN: tosa-ext opt %s --split-input-file --verify-diagnostics

// Each function reports its first error, and only that.
func.func @operand_count(%x: tensor<2xf32>) {
  // expected-error@+1 {{'tosa.abs' op expects 1 operand (input1), got 2}}
  %a = tosa.abs %x, %x : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %b = tosa.abs %x, %x : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

func.func @result_count(%x: tensor<2xf32>) {
  // expected-error@+1 {{'tosa.abs' op expects 1 result (output), got 0}}
  tosa.abs %x : (tensor<2xf32>) -> ()
  return
}

func.func @not_a_tensor(%x: f32) {
  // expected-error@+1 {{operand #0 (input1) must be a tensor, got f32}}
  %a = tosa.abs %x : (f32) -> tensor<2xf32>
  return
}

func.func @not_a_shape(%x: tensor<2xf32>) {
  // expected-error@+1 {{operand #1 (shape) must be a !tosa.shape, got tensor<2xf32>}}
  %a = tosa.reshape %x, %x : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

func.func @mistyped_property(%x: tensor<2xf32>) {
  // expected-error@+1 {{has no attribute 'perm'; did you mean 'perms'?}}
  %a = "tosa.transpose"(%x) <{perm = array<i32: 0>}> : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// The reshape's rule would read this constant.
func.func @malformed_constant(%x: tensor<2xf32>) {
  // expected-error@+1 {{attribute 'values' must be a dense tensor, got 2 : i64}}
  %s = tosa.const_shape {values = 2} : () -> !tosa.shape<1>
  %a = tosa.reshape %x, %s : (tensor<2xf32>, !tosa.shape<1>) -> tensor<2xf32>
  return
}

func.func @no_terminator(%x: tensor<2xf32>) {
  // expected-error@+1 {{ends a block with no terminator}}
  %a = tosa.abs %x : (tensor<2xf32>) -> tensor<2xf32>
}

// expected-error@+1 {{empty block: expect at least a terminator}}
func.func @empty(%x: f32) {}

func.func @early_return() {
  // expected-error@+1 {{must be the last operation in the parent block}}
  return
  return
}

func.func @returns_too_few() -> f32 {
  // expected-error@+1 {{has 0 operands, but function "returns_too_few" returns 1}}
  return
}

func.func @returns_another_type(%x: i8) -> f32 {
  // expected-error@+1 {{operand #0 is i8, but function "returns_another_type" returns f32}}
  return %x : i8
}

func.func @unknown_callee() {
  // expected-error@+1 {{"emty" does not reference a valid function; did you mean 'empty'?}}
  call @emty() : () -> ()
  return
}

func.func @wrong_call(%x: i8) {
  // expected-error@+1 {{operand #0 is i8, but "empty" takes f32}}
  call @empty(%x) : (i8) -> ()
  return
}

func.func @nested() {
  // expected-error@+1 {{must stand directly in a module}}
  func.func private @inner()
  return
}

// expected-error@+1 {{symbol declaration cannot have public visibility}}
func.func @declared()

// -----
func.func private @twice()
// expected-error@+1 {{redefinition of symbol named "twice"}}
func.func private @twice()

// -----
// expected-error@+1 {{'func.func' op requires attribute 'function_type'}}
"func.func"() <{sym_name = "malformed"}> ({}) : () -> ()
func.func @caller() {
  call @malformed() : () -> ()
  return
}

// -----
%outer = "tosa.const"() <{values = dense<1> : tensor<i8>}> : () -> tensor<i8>
func.func @captures() -> tensor<i8> {
  // expected-error@+1 {{is defined outside a region that is isolated from above}}
  return %outer : tensor<i8>
}

// -----
func.func @used_too_early() {
  // expected-error@+1 {{operand #0 does not dominate this use}}
  %a = tosa.abs %b : (tensor<2xf32>) -> tensor<2xf32>
  %b = tosa.abs %a : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----
func.func @defined_twice(%x: tensor<2xf32>) {
  // expected-error@+1 {{redefinition of SSA value '%x'}}
  %x = tosa.abs %x : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----
func.func @used_as_another_type(%x: tensor<2xf32>) {
  // expected-error@+1 {{'%x' has type tensor<2xf32>, but is used as tensor<3xf32>}}
  %a = tosa.abs %x : (tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----
// expected-error@+1 {{expected a non-empty function body}}
func.func @empty() {}

// -----
func.func @two_blocks() {
  // expected-error@+1 {{reference to an undefined block '^last'}}
  cf.br ^last
^next:
  return
}

// -----
func.func @defined_on_one_path(%c: i1) -> i32 {
  cf.cond_br %c, ^one, ^both
^one:
  %k = arith.constant 1 : i32
  cf.br ^both
^both:
  // expected-error@+1 {{operand #0 does not dominate this use}}
  return %k : i32
}

// -----
func.func @defined_in_another_function() -> i32 {
  // expected-error@+1 {{use of undeclared SSA value name '%k'}}
  return %k : i32
}
func.func private @other(%k: i32) {
  return
}

// -----
func.func @back_to_the_entry() {
^entry:
  // expected-error@+1 {{branches to the entry block of its region}}
  cf.br ^entry
}

// -----
// expected-error@+1 {{unknown op 'npu.matmul'; --load adds ops, and --allow-unregistered-dialect keeps unknown ones}}
"npu.matmul"() : () -> ()

// -----
// expected-error@+1 {{unknown op 'retrun'; did you mean 'return'?}}
retrun

// -----
// expected-error@+1 {{undefined alias '#loc1'}}
module {} loc(#loc1)

// -----
// expected-error@+1 {{use tosa_ext.resize}}
"tosa.resize"() <{nearest_mode = #tosa_ext.nearest_mode<FLOOR>}> : () -> ()

// -----
// expected-error@+1 {{use tosa_ext.resize}}
"tosa.resize"() {nearest_mode = FLOOR} : () -> ()
