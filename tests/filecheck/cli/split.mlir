// RUN: not tosa-ext opt --split-input-file --infer-shapes -dce < %s 2> %t | filecheck %s
// RUN: filecheck %s --check-prefix=ERROR < %t

// ERROR:      <stdin>:7:1: error: unknown op 'oops'
// ERROR-NEXT: oops
// ERROR-NEXT: ^
oops

// -----

// The part after an error is still transformed.
// CHECK:     // -----
// CHECK:     @main(%x: tensor<2xf32>) -> tensor<2xf32>
// CHECK-NOT: %unused
func.func @main(%x: tensor<2xf32>) -> tensor<*xf32> {
  %unused = tosa.ceil %x : (tensor<2xf32>) -> tensor<2xf32>
  %y = tosa.abs %x : (tensor<2xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}
