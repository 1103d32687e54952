//! Address spaces, atomics, transfers and cross-lane operations.

use crate::harness::{check_lanes, check_lanes_on, chips, kernel};

/// A word of its own for each lane, in each space.
const CELLS: [(&str, &str); 5] = [
    ("ptr addrspace(1)", "%cell = getelementptr i64, ptr addrspace(1) @global, i32 %id"),
    ("ptr addrspace(3)", "%cell = getelementptr i64, ptr addrspace(3) @local, i32 %id"),
    ("ptr addrspace(5)", "%cell = alloca i64, align 8, addrspace(5)"),
    (
        "ptr",
        "%own = getelementptr i64, ptr addrspace(3) @local, i32 %id\n%cell = addrspacecast ptr addrspace(3) %own to ptr",
    ),
    ("ptr", "%own = alloca i64, align 8, addrspace(5)\n%cell = addrspacecast ptr addrspace(5) %own to ptr"),
];
const VARIABLES: &str = "@global = addrspace(1) global [64 x i64] zeroinitializer\n@local = addrspace(3) global [64 x i64] poison\n";

#[test]
fn atomics_work_in_every_space_and_size() {
    let body = "%wide = zext i32 %id to i64
        store i64 %wide, P %cell
        %a = atomicrmw add P %cell, i64 256 syncscope(\"agent\") monotonic
        %b = atomicrmw nand P %cell, i32 -1 seq_cst
        %c = atomicrmw xor P %cell, i32 -1 syncscope(\"workgroup\") acq_rel
        %second = getelementptr i8, P %cell, i32 1
        %d = atomicrmw umax P %second, i8 3 monotonic
        %e = cmpxchg P %second, i8 3, i8 5 acquire monotonic
        %f = cmpxchg P %cell, i32 7, i32 0 monotonic monotonic
        %won = extractvalue {i8, i1} %e, 1
        %found = extractvalue {i32, i1} %f, 0
        %result = select i1 %won, i32 %found, i32 0";
    for (pointer, cell) in CELLS {
        // gfx600 has no flat accesses.
        let chips = chips().split_off(usize::from(pointer == "ptr"));
        check_lanes_on(
            chips,
            &(kernel(&format!("{cell}\n{}", body.replace('P', pointer))) + VARIABLES),
            9,
            |id| 0x500 + id,
        );
    }
}

#[test]
fn contended_atomics_lose_no_update() {
    let body = "%old = atomicrmw fadd ptr addrspace(1) @global, float 1.0 seq_cst
        fence syncscope(\"workgroup\") release
        call void @llvm.amdgcn.s.barrier()
        fence syncscope(\"workgroup\") acquire
        %sum = load float, ptr addrspace(1) @global
        %result = fptoui float %sum to i32";
    check_lanes(&(kernel(body) + VARIABLES), 70, |_| 70);
}

#[test]
fn memmove_handles_overlap_in_both_directions() {
    let bytes: String = (0..80).map(|byte| format!("\\{byte:02X}")).collect();
    let body = "%buffer = alloca [80 x i8], align 4, addrspace(5)
        call void @llvm.memcpy(ptr addrspace(5) align 4 %buffer, ptr addrspace(4) align 4 @bytes, i32 80, i1 false)
        %to = getelementptr i8, ptr addrspace(5) %buffer, i32 %id
        %from = getelementptr i8, ptr addrspace(5) %buffer, i32 10
        %length = add i32 %id, 15
        call void @llvm.memmove(ptr addrspace(5) %to, ptr addrspace(5) %from, i32 %length, i1 false)
        call void @llvm.memset(ptr addrspace(5) %from, i8 200, i32 %id, i1 false)
        %at = getelementptr i8, ptr addrspace(5) %buffer, i32 26
        %result = load i32, ptr addrspace(5) %at, align 2";
    check_lanes(
        &format!("{}@bytes = addrspace(4) constant [80 x i8] c\"{bytes}\", align 4", kernel(body)),
        20,
        |id| {
            let (mut buffer, id): (Vec<u8>, usize) = ((0..80).collect(), id as usize);
            buffer.copy_within(10..25 + id, id);
            buffer[10..10 + id].fill(200);
            u32::from_le_bytes(*buffer[26..].first_chunk().unwrap())
        },
    );
}

#[test]
fn spills_reach_past_a_large_frame() {
    let mut body = "%big = alloca [3000 x i32], addrspace(5)\n%end = getelementptr i32, ptr addrspace(5) %big, i32 2999\n".to_owned();
    body += "store i32 %id, ptr addrspace(5) %end\n%sum0 = add i32 0, 0\n";
    (0..12).for_each(|n| body += &format!("%x{n} = load volatile i32, ptr addrspace(5) %end\n"));
    (0..12).for_each(|n| body += &format!("%sum{} = add i32 %sum{n}, %x{n}\n", n + 1));
    let function = format!("define i32 @sum(i32 %id) {{\n{body}ret i32 %sum12\n}}");
    check_lanes(
        &(kernel(&(body + "%more = call i32 @sum(i32 %id)\n%result = add i32 %sum12, %more")) + &function),
        5,
        |id| 24 * id,
    );
}

#[test]
fn a_divergent_buffer_resource_serves_each_lane() {
    let body = "%own = getelementptr i32, ptr addrspace(1) %out, i32 %id
        %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %own, i16 0, i64 4, i32 822243328)
        call void @llvm.amdgcn.raw.ptr.buffer.store(i32 %id, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
        %old = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.cmpswap(i32 100, i32 %id, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
        %new = call i32 @llvm.amdgcn.raw.ptr.buffer.load(ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
        %result = add i32 %old, %new";
    check_lanes(&kernel(body), 7, |id| id + 100);
}

#[test]
fn lanes_exchange_values() {
    let body =
        "%neighbour = call i32 @llvm.amdgcn.update.dpp(i32 1000, i32 %id, i32 273, i32 15, i32 15, i1 false)
        %total = call i32 @llvm.amdgcn.wave.reduce.add(i32 %id, i32 0)
        %third = call i32 @llvm.amdgcn.readlane(i32 %neighbour, i32 3)
        %marked = call i32 @llvm.amdgcn.writelane(i32 %total, i32 %third, i32 %neighbour)
        %result = call i32 @llvm.amdgcn.ds.bpermute(i32 8, i32 %marked)";
    // DPP came with gfx8.
    check_lanes_on(chips().split_off(2), &kernel(body), 16, |_| 120);
}

#[test]
fn a_fat_pointer_loads_stores_and_crosses_a_call() {
    let body = "%buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %out, i16 0, i64 28, i32 822243328)
        %start = addrspacecast ptr addrspace(8) %buffer to ptr addrspace(7)
        %own = call ptr addrspace(7) @advance(ptr addrspace(7) %start, i32 %id)
        store i32 %id, ptr addrspace(7) %own
        %old = atomicrmw add ptr addrspace(7) %own, i32 256 syncscope(\"agent\") monotonic
        %byte = atomicrmw nand ptr addrspace(7) %own, i8 -1 monotonic
        %new = load i32, ptr addrspace(7) %own
        %distance = ptrtoint ptr addrspace(7) %own to i32
        %result = add i32 %new, %distance";
    let callee = "define ptr addrspace(7) @advance(ptr addrspace(7) %p, i32 %n) noinline {
        %q = getelementptr i32, ptr addrspace(7) %p, i32 %n
        ret ptr addrspace(7) %q }";
    check_lanes(&(kernel(body) + callee), 7, |id| 256 + (255 - id) + 4 * id);
}

#[test]
fn a_wide_flat_access_to_lds_is_split_to_its_alignment() {
    let body = "%own = getelementptr i8, ptr addrspace(3) @local, i32 4
        %cell = addrspacecast ptr addrspace(3) %own to ptr
        store i64 30064771073, ptr %cell, align 4
        %high = getelementptr i8, ptr addrspace(3) @local, i32 8
        %result = load i32, ptr addrspace(3) %high";
    check_lanes_on(chips().split_off(1), &(kernel(body) + VARIABLES), 1, |_| 7);
}

#[test]
fn a_lane_number_in_a_vgpr_reaches_m0() {
    let body =
        "%same = lshr i32 %id, 5\n%result = call i32 @llvm.amdgcn.writelane(i32 9, i32 %same, i32 %id)";
    check_lanes(&kernel(body), 3, |id| if id == 0 { 9 } else { id });
}
