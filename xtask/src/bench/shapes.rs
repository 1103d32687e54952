//! Modules that grow in one direction, on which a quadratic algorithm shows.

/// A family of modules.
pub struct Shape {
    pub name: &'static str,
    /// The larger of the two sizes that are measured.
    pub size: usize,
    pub text: fn(usize) -> String,
}

/// The shapes of one kernel, which can be compiled.
pub static KERNEL_SHAPES: [Shape; 5] = [
    Shape { name: "instructions", size: 100_000, text: long_block },
    Shape { name: "blocks", size: 10_000, text: many_blocks },
    Shape { name: "loops", size: 300, text: loop_nest },
    Shape { name: "live", size: 1_000, text: live_values },
    Shape { name: "fields", size: 20_000, text: wide_struct },
];

/// The shapes that only load the readers, the writers and the verifier.
pub static MODULE_SHAPES: [Shape; 4] = [
    Shape { name: "tbaa", size: 50_000, text: wide_tbaa_struct },
    Shape { name: "structs", size: 50_000, text: structs_between_loads },
    Shape { name: "sharing", size: 50_000, text: shared_lists },
    Shape { name: "members", size: 50_000, text: shared_members },
];

/// A kernel whose body starts with `%v0`, which differs from lane to lane, and ends by storing `result`.
fn kernel(body: &str, result: &str) -> String {
    format!(
        "target triple = \"amdgcn-amd-amdhsa\"
define amdgpu_kernel void @kernel(ptr addrspace(1) %data, i32 %n) {{
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr i32, ptr addrspace(1) %data, i32 %lane
  %v0 = load i32, ptr addrspace(1) %place
{body}  store i32 {result}, ptr addrspace(1) %place
  ret void
}}
"
    )
}

/// One block of arithmetic, with a load or a store at every tenth instruction.
fn long_block(instructions: usize) -> String {
    let group = |i: usize| {
        let next = i + 1;
        let access = match i % 2 {
            0 => format!("%m{i} = load i32, ptr addrspace(1) %p{i}"),
            _ => format!("store i32 %c{i}, ptr addrspace(1) %p{i}"),
        };
        let loaded = i - i % 2;
        format!(
            "  %a{i} = mul i32 %v{i}, %n
  %b{i} = lshr i32 %a{i}, 7
  %c{i} = xor i32 %b{i}, %v{i}
  %p{i} = getelementptr i32, ptr addrspace(1) %place, i64 {next}
  {access}
  %d{i} = add i32 %c{i}, %m{loaded}
  %e{i} = icmp ult i32 %d{i}, %a{i}
  %f{i} = select i1 %e{i}, i32 %d{i}, i32 %b{i}
  %g{i} = or i32 %f{i}, {next}
  %v{next} = sub i32 %g{i}, %c{i}
"
        )
    };
    let groups = instructions / 10;
    kernel(&(0..groups).map(group).collect::<String>(), &format!("%v{groups}"))
}

/// A chain of `if`s with a store in each, divergent and uniform by turns.
fn many_blocks(blocks: usize) -> String {
    let branch = |i: usize| {
        let next = i + 1;
        let tested = if i.is_multiple_of(2) { format!("%v{i}") } else { "%n".to_owned() };
        format!(
            "  %c{i} = icmp ugt i32 {tested}, {next}
  br i1 %c{i}, label %then{i}, label %join{next}
then{i}:
  %t{i} = mul i32 %v{i}, %n
  store volatile i32 %t{i}, ptr addrspace(1) %place
  br label %join{next}
join{next}:
  %v{next} = phi i32 [ %v{i}, %join{i} ], [ %t{i}, %then{i} ]
"
        )
    };
    let chain: String = (0..blocks / 2).map(branch).collect();
    kernel(&format!("  br label %join0\njoin0:\n{chain}"), &format!("%v{}", blocks / 2))
}

/// Loops inside each other, each with a counter, and divergent and uniform by turns.
fn loop_nest(depth: usize) -> String {
    let head = |i: usize| {
        let outer = i - 1;
        format!(
            "  br label %head{i}
head{i}:
  %i{i} = phi i32 [ 0, %head{outer} ], [ %next{i}, %latch{i} ]
  %v{i} = add i32 %v{outer}, %i{i}
"
        )
    };
    let latch = |i: usize| {
        let bound = if i.is_multiple_of(2) { "%v0" } else { "%n" };
        format!(
            "latch{i}:
  store volatile i32 %v{i}, ptr addrspace(1) %place
  %next{i} = add i32 %i{i}, 1
  %again{i} = icmp ult i32 %next{i}, {bound}
  br i1 %again{i}, label %head{i}, label %latch{}
",
            i - 1
        )
    };
    let (heads, latches): (String, String) =
        ((1..=depth).map(head).collect(), (1..=depth).rev().map(latch).collect());
    kernel(&format!("  br label %head0\nhead0:\n{heads}  br label %latch{depth}\n{latches}latch0:\n"), "%v0")
}

/// Values that are all loaded before the first is stored.
fn live_values(count: usize) -> String {
    let load = |i: usize| format!("  %v{i} = load volatile i32, ptr addrspace(1) %place\n");
    let store = |i: usize| format!("  store volatile i32 %v{i}, ptr addrspace(1) %place\n");
    kernel(&(1..=count).map(load).chain((1..=count).map(store)).collect::<String>(), "%v0")
}

/// A store to each field of one structure.
fn wide_struct(fields: usize) -> String {
    let store = |i: usize| {
        format!(
            "  %p{i} = getelementptr %wide, ptr addrspace(1) %data, i32 %lane, i32 {i}
  store volatile i32 %v0, ptr addrspace(1) %p{i}
"
        )
    };
    let text = kernel(&(0..fields).map(store).collect::<String>(), "%v0");
    text.replacen("define", &format!("%wide = type {{ {} }}\ndefine", list(fields, |_| "i32".to_owned())), 1)
}

/// A load from each field of one structure, with a TBAA tag that names the field.
fn wide_tbaa_struct(fields: usize) -> String {
    let tag = |i: usize| i + 3;
    let loads: String = (0..fields).map(|i| format!("  load i32, ptr %p, !tbaa !{}\n", tag(i))).collect();
    let members: String = (0..fields).map(|i| format!(", !1, i64 {}", 4 * i)).collect();
    let tags: String = (0..fields).map(|i| format!("!{} = !{{!2, !1, i64 {}}}\n", tag(i), 4 * i)).collect();
    format!(
        "define void @f(ptr %p) {{\n{loads}  ret void\n}}
!0 = !{{!\"root\"}}
!1 = !{{!\"int\", !0, i64 0}}
!2 = !{{!\"wide\"{members}}}
{tags}"
    )
}

/// Structure definitions in turn with loads that leave their alignment to the data layout.
fn structs_between_loads(count: usize) -> String {
    let pair = |i: usize| {
        format!(
            "%s{i} = type {{ i32, i64 }}\ndefine void @f{i}(ptr %p) {{\n  load %s{i}, ptr %p\n  ret void\n}}\n"
        )
    };
    (0..count).map(pair).collect()
}

/// `count` items with commas between them.
fn list(count: usize, item: impl Fn(usize) -> String) -> String {
    Vec::from_iter((0..count).map(item)).join(", ")
}

/// Functions that share a structure, a set of attributes and several nodes, each with a part for every function.
fn shared_lists(count: usize) -> String {
    let function = |i: usize| {
        format!(
            "define void @f{i}(ptr byval(%wide) dereferenceable({}) %p) #0 {{
  br label %loop
loop:
  load i32, ptr %p, !range !1, !alias.scope !2, !noalias !2
  br label %loop, !llvm.loop !0
}}
",
            i + 1
        )
    };
    let functions: String = (0..count).map(function).collect();
    let attributes: String = (0..count).map(|i| format!(" \"key{i}\"")).collect();
    let [fields, hints, scopes] = ["i32", "!3", "!4"].map(|item| list(count, |_| item.to_owned()));
    let bounds = list(2 * count, |i| format!("i32 {i}"));
    format!(
        "%wide = type {{ {fields} }}
{functions}attributes #0 = {{{attributes} }}
!0 = distinct !{{!0, {hints}}}
!1 = !{{{bounds}}}
!2 = !{{{scopes}}}
!3 = !{{!\"hint\"}}
!4 = !{{!\"scope\", !3}}
"
    )
}

/// Debug types that share one list of members, as long as there are types.
fn shared_members(count: usize) -> String {
    let ty = |i: usize| {
        format!("!{} = !DICompositeType(tag: DW_TAG_union_type, line: {i}, elements: !1)\n", i + 3)
    };
    let types: String = (0..count).map(ty).collect();
    let (used, members) = (list(count, |i| format!("!{}", i + 3)), list(count, |_| "!2".to_owned()));
    format!(
        "!llvm.module.flags = !{{!0}}
!used = !{{{used}}}
!0 = !{{i32 2, !\"Debug Info Version\", i32 3}}
!1 = !{{{members}}}
!2 = !DIDerivedType(tag: DW_TAG_member, baseType: null)
{types}"
    )
}
