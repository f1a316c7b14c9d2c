; Instructions whose operands, if all were folded, would be several scalars and several literals.

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %a = load i32, ptr addrspace(1) %in
  %place = getelementptr i64, ptr addrspace(1) %in, i32 1
  %wide = load i64, ptr addrspace(1) %place
  %large = icmp ugt i32 %x, %a
  %chosen = select i1 %large, i32 %n, i32 123456
  %sum = add i32 %chosen, %a
  %more = add i32 %sum, 654321
  %funnel = call i32 @llvm.fshr.i32(i32 %a, i32 %n, i32 %more)
  %f = uitofp i32 %funnel to float
  %g = call float @llvm.fma.f32(float %f, float 1234.5, float 77.25)
  %d = fpext float %g to double
  %e = call double @llvm.fma.f64(double %d, double 0.1, double 0.3)
  %bits = bitcast double %e to i64
  %amount = and i64 %bits, 63
  %shifted = shl i64 %wide, %amount
  %scaled = mul i64 %shifted, 81985529216486895
  %result = xor i64 %scaled, %bits
  store i64 %result, ptr addrspace(1) %to
  ret void
}
