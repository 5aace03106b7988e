// A function with state: it returns the sum of all the inputs that it has had.
// RUN: tosa-ext check %s -p circle-to-tosa

func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  circle.call_once : () -> () {
    %handle = circle.var_handle {shared_name = "sum"} : () -> tensor<!circle.resource>
    %zeros = circle.pseudo_const {value = dense<0.0> : tensor<2xf32>} : () -> tensor<2xf32>
    circle.assign_variable %handle, %zeros : (tensor<!circle.resource>, tensor<2xf32>) -> ()
    circle.yield
  }
  %sum = circle.var_handle {shared_name = "sum"} : () -> tensor<!circle.resource>
  %old = circle.read_variable %sum : (tensor<!circle.resource>) -> tensor<2xf32>
  %new = circle.add %old, %x : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  circle.assign_variable %sum, %new : (tensor<!circle.resource>, tensor<2xf32>) -> ()
  return %new : tensor<2xf32>
}
