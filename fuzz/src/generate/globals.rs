//! The module as a whole: its variables, functions, aliases and intrinsics.

use std::sync::LazyLock;

use bcforge_ir::intrinsics::{Intrinsic, Overload};
use bcforge_ir::{AttrKind, CodeModel, SelectionKind, Type, TypeId};

use super::{Generator, Typed};

const LINKAGES: &[&str] = &[
    "",
    "internal",
    "private",
    "weak hidden",
    "linkonce_odr protected",
    "dso_local",
    "weak_odr dllexport",
    "linkonce",
];

/// The intrinsics that cannot be declared with any overloads: calls of the first become debug records, and
/// the second must take what it returns.
const LEFT_OUT: [&str; 2] = ["llvm.dbg.", "llvm.experimental.gc.get.pointer.base"];

const TARGETS: &str =
    "aarch64 amdgcn arm bpf dx hexagon loongarch mips nvvm ppc r600 riscv s390 spv ve wasm x86 xcore";

/// The intrinsics of no target, of AMDGPU, and of the other targets. The first two are a small part of
/// the table but have most of the rules, so each family is picked as often as the others.
static FAMILIES: LazyLock<[Vec<Intrinsic>; 3]> = LazyLock::new(|| {
    let mut families: [Vec<Intrinsic>; 3] = Default::default();
    for intrinsic in Intrinsic::all().filter(|it| !LEFT_OUT.iter().any(|start| it.name().starts_with(start)))
    {
        let family = match intrinsic.name().split('.').nth(1) {
            Some("amdgcn") => 1,
            prefix if TARGETS.split(' ').any(|target| Some(target) == prefix) => 2,
            _ => 0,
        };
        families[family].push(intrinsic);
    }
    families
});

impl Generator<'_> {
    pub(super) fn module(&mut self) {
        self.definitions += self.dice.maybe("target datalayout = \"E-p1:32:32-p5:16:16:16:8-i64:64-n32\"\n");
        self.line("@anchor = external global i8\ndeclare void @helper()\ndeclare i32 @personality(...)");
        if self.dice.one_in(2) {
            self.begin_debug_info();
        }
        for _ in 0..self.dice.below(10) {
            match self.dice.below(12) {
                0..4 => self.function(),
                4 | 5 => self.variable(),
                6 => self.indirect_symbol(),
                7 => drop(self.any_intrinsic()),
                11 => self.special_function(),
                10 => self.rare_types(),
                8 => {
                    let (first, second) = (self.tuple(), self.tuple());
                    self.line(format!("!notes = !{{{first}, {second}}}"));
                }
                _ => {
                    // An empty line does not survive printing and parsing, in LLVM either.
                    let text = self.string().replace("\\0A", "\\0Anop").replacen('"', "\"nop", 1);
                    self.line(format!("module asm {text}"));
                }
            }
        }
    }

    /// A section, a partition, a comdat and an alignment, each perhaps.
    fn placement(&mut self, separator: &str) -> String {
        let mut parts: Vec<String> = Vec::new();
        for key in ["section", "partition"] {
            parts.extend(self.dice.one_in(4).then(|| format!("{key} {}", self.string())));
        }
        if self.dice.one_in(4) {
            let (name, selection) =
                (format!("$c{}", self.out.len()), self.dice.pick(SelectionKind::ALL).keyword());
            self.line(format!("{name} = comdat {selection}"));
            parts.push(format!("comdat({name})"));
        }
        parts.extend(self.dice.one_in(3).then(|| format!("align {}", 1u64 << self.dice.below(33))));
        parts.iter().map(|part| format!("{separator}{part}")).collect()
    }

    fn variable(&mut self) {
        let (name, ty) = (format!("@{}", self.name()), self.sized_type(2));
        let words = [
            self.dice.pick(LINKAGES),
            self.dice.pick(&[
                "",
                "",
                "thread_local",
                "thread_local(localdynamic)",
                "thread_local(localexec)",
            ]),
            self.dice.pick(&["", "unnamed_addr", "local_unnamed_addr"]),
            self.dice.maybe("externally_initialized"),
            self.dice.pick(&["global", "constant"]),
        ];
        let (initializer, mut options) = (self.typed_constant(ty, 2), self.placement(", "));
        if self.dice.one_in(4) {
            options += &format!(
                ", code_model \"{}\", no_sanitize_hwaddress",
                self.dice.pick(CodeModel::ALL).keyword()
            );
        }
        if let Some(node) = self.variable_debug_info() {
            options += &format!(", !dbg {node}");
        }
        let attributes = self.dice.maybe("\"data-section\"=\"d\"");
        self.line(format!("{name} = {} {initializer}{options} {attributes}", words.join(" ")));
        self.variables.push(name);
    }

    /// Uses the types that only declarations and intrinsics can have.
    fn rare_types(&mut self) {
        let (ty, name) = (self.name(), self.name());
        self.definitions += &format!("%{ty} = type opaque\n");
        self.line(format!("@{name} = external global %{ty}"));
        let (name, overloads) = self.dice.pick(&[
            ("llvm.x86.tilezero.internal", &[][..]),
            ("llvm.call.preallocated.setup", &[]),
            ("llvm.read_register", &[TypeId::I32]),
        ]);
        Intrinsic::named(name).and_then(|intrinsic| self.declare(intrinsic, overloads));
    }

    fn indirect_symbol(&mut self) {
        let (target, name, linkage) = (self.name(), self.name(), self.dice.pick(&LINKAGES[..6]));
        self.line(format!("define internal ptr @{target}() {{ ret ptr @helper }}"));
        let (keyword, offset) = self.dice.pick(&[("alias", "0"), ("alias", "4"), ("ifunc", "0")]);
        self.line(format!(
            "@{name} = {linkage} {keyword} void (), ptr getelementptr (i8, ptr @{target}, i64 {offset})"
        ));
    }

    fn function(&mut self) {
        let result = if self.dice.one_in(3) { TypeId::VOID } else { self.value_type() };
        let params: Vec<Typed> =
            (0..self.dice.below(5)).map(|_| (self.value_type(), format!("%{}", self.name()))).collect();
        let mut written: Vec<String> = Vec::new();
        for (ty, name) in &params {
            written.push(format!(
                "{} {} {name}",
                self.show(*ty),
                self.value_attributes(*ty, AttrKind::fits_param)
            ));
        }
        let variadic = self.dice.one_in(6);
        written.extend(variadic.then(|| "...".to_owned()));
        let convention = if variadic {
            ""
        } else {
            self.dice.pick(&["", "fastcc", "coldcc", "swiftcc", "cc 999", "riscv_vls_cc(64)"])
        };
        let (name, result_attributes) =
            (format!("@{}", self.name()), self.value_attributes(result, AttrKind::fits_result));
        let attributes = self.function_attributes();
        let header = format!(
            "{convention} {result_attributes} {} {name}({}) {attributes}",
            self.show(result),
            written.join(", ")
        );
        let types: Vec<TypeId> = params.iter().map(|param| param.0).collect();
        self.functions.push((self.ctx.types.function(result, &types, variadic), name.clone()));
        if self.dice.one_in(5) {
            let linkage = self.dice.maybe("extern_weak");
            return self.line(format!("declare {linkage} {header}"));
        }
        let (linkage, placement) = (self.dice.pick(LINKAGES), self.placement(" "));
        let data = self.dice.maybe("gc \"erlang\" prefix i8 1 prologue [2 x i16] [i16 2, i16 3]");
        let body = self.function_body(name, result, params);
        self.line(format!(
            "define {linkage} {header} {placement} {data} personality ptr @personality {body}"
        ));
    }

    /// Declares an instance of an intrinsic, and returns its type and name, if these overloads suit it.
    pub(super) fn declare(&mut self, intrinsic: Intrinsic, overloads: &[TypeId]) -> Option<Typed> {
        let ty = intrinsic.signature().function_type(&mut self.ctx.types, overloads)?;
        let name =
            format!("@{}", String::from_utf8_lossy(&intrinsic.mangled_name(&self.ctx, overloads).bytes));
        let Type::Function(signature) = &self.ctx.types[ty] else { return None };
        let params = signature
            .params
            .iter()
            .map(|&param| self.show(param))
            .chain(signature.variadic.then(|| "...".to_owned()));
        let declaration = format!(
            "declare {} {name}({})",
            self.show(signature.result),
            params.collect::<Vec<String>>().join(", ")
        );
        if !self.declared.contains(&name) {
            self.declared.push(name.clone());
            self.line(declaration);
        }
        Some((ty, name))
    }

    /// Declares an intrinsic of any target, with any overloads.
    pub(super) fn any_intrinsic(&mut self) -> Option<(Intrinsic, Typed)> {
        let family = &FAMILIES[self.dice.below(FAMILIES.len())];
        let intrinsic = self.dice.pick(family);
        let overload = |kind: &Overload| match kind {
            Overload::Float => self.float_type(),
            Overload::Pointer => self.pointer_type(),
            Overload::Vector => self.ctx.types.vector(TypeId::I32, 4),
            _ => self.int_type(),
        };
        let overloads: Vec<TypeId> = intrinsic.signature().overloads().iter().map(overload).collect();
        Some((intrinsic, self.declare(intrinsic, &overloads)?))
    }
}
