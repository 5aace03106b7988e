// A program in mlir-runner's usual form: main takes nothing, and prints its result.
// RUN: tosa-ext run %s | filecheck %s

func.func private @printMemrefF32(tensor<*xf32>)

func.func @main() {
  %x = arith.constant dense<[[1.5, -2.0], [-3.0, 4.0]]> : tensor<2x2xf32>
  %y = tosa.abs %x : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %unranked = tensor.cast %y : tensor<2x2xf32> to tensor<*xf32>
  call @printMemrefF32(%unranked) : (tensor<*xf32>) -> ()
  return
}

// CHECK:      sizes = [2, 2]
// CHECK-NEXT: 1.5,   2],
// CHECK-NEXT: [3,   4]]
