//! Attributes, from the table of their kinds.

use bcforge_ir::{AttrKind, AttrShape, Attribute, MemoryLocation, ModRef, TypeId};

use super::Generator;

/// The kinds that are valid only on particular callees, calls or parameters, which `special.rs` makes; and
/// one that LLVM 22 writes but cannot read.
const NEED_CONTEXT: &[AttrKind] = {
    use AttrKind::*;
    &[
        AllocKind,
        AllocSize,
        Builtin,
        ElementType,
        ImmArg,
        InAlloca,
        JumpTable,
        Naked,
        Nest,
        Preallocated,
        Returned,
        StrictFP,
        StructRet,
        SwiftAsync,
        SwiftError,
        SwiftSelf,
        Speculatable,
        Writable,
        HybridPatchable,
    ]
};

impl Generator<'_> {
    /// An attribute of this kind with any payload. A range is of the elements of `ty`, or else of `i8`.
    pub(super) fn attribute(&mut self, kind: AttrKind, ty: TypeId) -> String {
        let payload = match (kind, kind.shape()) {
            (AttrKind::Alignment, _) => return format!("align {}", 1u64 << self.dice.below(14)),
            (AttrKind::OptimizeNone, _) => return "optnone noinline".to_owned(),
            (_, AttrShape::Flag) => return kind.keyword().to_owned(),
            (_, AttrShape::Type) => {
                let ty = self.sized_type(1);
                self.show(ty)
            }
            (_, AttrShape::Range) => {
                let element = Some(self.ctx.types.scalar(ty)).filter(|&it| self.ctx.types.is_int_like(it));
                format!(
                    "{} {}",
                    self.show(element.unwrap_or(TypeId::I8)),
                    self.dice.pick(&["0, 1", "-1, 0", "1, 0"])
                )
            }
            (_, AttrShape::RangeList) => {
                format!("(-{}, 1), (4, {})", self.dice.below(99), 5 + self.dice.below(99))
            }
            _ => self.int_payload(kind),
        };
        format!("{}({payload})", kind.keyword())
    }

    fn int_payload(&mut self, kind: AttrKind) -> String {
        let choices: &[&str] = match kind {
            AttrKind::Memory => {
                let location =
                    Some(self.dice.pick(MemoryLocation::ALL).keyword()).filter(|it| !it.is_empty());
                let [default, special] = [(); 2].map(|()| self.dice.pick(ModRef::ALL).keyword());
                return format!("{default}, {}: {special}", location.unwrap_or("argmem"));
            }
            AttrKind::Captures => &[
                "none",
                "address",
                "address_is_null, read_provenance",
                "ret: provenance",
                "address, ret: none",
            ],
            AttrKind::NoFPClass => &["nan", "all", "ninf psub zero", "513"],
            AttrKind::UWTable => &["sync", "async"],
            AttrKind::VScaleRange => &["1", "2,16", "4,0"],
            AttrKind::StackAlignment => &["4", "256"],
            AttrKind::AllocKind => &["\"alloc,zeroed\"", "\"free\""],
            AttrKind::AllocSize => &["0", "0,1"],
            _ => return (self.dice.number() | 1).to_string(),
        };
        self.dice.pick(choices).to_owned()
    }

    /// Nothing, or one kind that `fits` allows. Many pairs of kinds conflict, and one alone never does.
    fn attributes(&mut self, ty: TypeId, fits: impl Fn(&Self, AttrKind) -> bool) -> String {
        let kinds: Vec<AttrKind> = AttrKind::ALL
            .iter()
            .copied()
            .filter(|&it| !NEED_CONTEXT.contains(&it) && fits(self, it))
            .collect();
        match self.dice.below(5) {
            0 | 1 => String::new(),
            2 => format!("\"key\"={}", self.string()),
            _ => {
                let kind = self.dice.pick(&kinds);
                self.attribute(kind, ty)
            }
        }
    }

    /// For a parameter or, with [`AttrKind::fits_result`], a result of type `ty`.
    pub(super) fn value_attributes(&mut self, ty: TypeId, fits_position: fn(AttrKind) -> bool) -> String {
        if ty == TypeId::VOID {
            return String::new();
        }
        self.attributes(ty, |this, kind| {
            let fits_type = if kind == AttrKind::Range {
                this.ctx.types.is_int_like(ty)
            } else {
                Attribute::Flag(kind).fits_type(&this.ctx, ty)
            };
            fits_position(kind) && fits_type
        })
    }

    pub(super) fn function_attributes(&mut self) -> String {
        self.attributes(TypeId::VOID, |_, kind| kind.fits_function())
    }
}
