fn steps(n: u32) u32 {
    if (n == 1) return 0;
    return 1 + steps(if (n % 2 == 0) n / 2 else 3 * n + 1);
}

export fn k(out: [*]addrspace(.global) u32, length: usize) callconv(.kernel) void {
    const id = @workItemId(0);
    out[0..length][id] = steps(id + 1);
}
