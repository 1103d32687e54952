//! What is valid only in a particular setting, each in a function of its own.

use bcforge_ir::intrinsics::Intrinsic;
use bcforge_ir::{Type, TypeId};

use super::Generator;

/// `NAME` stands for a new name, and `TYPE` for any sized type.
const SETTINGS: &[&str] = &[
    "declare ptr @NAME(i64 allocalign, i32) allockind(\"alloc,zeroed,aligned\") allocsize(0, 1)",
    "declare ptr @NAME(ptr allocptr, i64) allockind(\"realloc\") allocsize(1)",
    "declare void @NAME(ptr sret(TYPE), ptr nest, ptr swiftself, ptr swiftasync, ptr inalloca(TYPE))",
    "declare TYPE @NAME(TYPE returned) speculatable",
    "declare void @NAME(ptr preallocated(TYPE))",
    "declare void @NAME(ptr writable) memory(argmem: write)",
    "define void @NAME() unnamed_addr jumptable naked { unreachable }",
    "define void @NAME() strictfp { call void @helper() strictfp builtin\n ret void }",
    "define void @NAME(ptr %p) { call void asm \"\", \"=*m\"(ptr elementtype(TYPE) %p)\n ret void }",
    "define void @NAME(ptr swifterror %p) {
       %slot = alloca swifterror ptr
       %frame = alloca inalloca TYPE
       call void @NAME(ptr swifterror %slot)
       ret void
     }",
    "define TYPE @NAME(TYPE %a, ...) {
       %r = musttail call TYPE (TYPE, ...) @NAME(TYPE %a, ...)
       ret TYPE %r
     }",
    "define void @NAME(i1 %c) {
     a: br i1 %c, label %b, label %end
     b: br i1 %c, label %d, label %end
     d: br label %end
     end: ret void
       uselistorder label %end, { 1, 2, 0 }
       uselistorder i1 %c, { 1, 0 }
     }",
];

impl Generator<'_> {
    pub(super) fn special_function(&mut self) {
        let (name, ty) = (self.name(), self.sized_type(1));
        let text = self.dice.pick(SETTINGS).replace("TYPE", &self.show(ty)).replace("NAME", &name);
        self.line(text);
    }

    /// A function that calls any intrinsic with arguments of the right types. Whether that is valid
    /// depends on the intrinsic's own rules.
    pub(super) fn intrinsic_caller(&mut self) {
        let Some((intrinsic, (ty, name))) = self.any_intrinsic() else { return };
        let Some(signature) = self.ctx.types.as_function(ty).cloned() else { return };
        let (mut params, mut arguments): (Vec<String>, Vec<String>) = (Vec::new(), Vec::new());
        for (index, &ty) in signature.params.iter().enumerate() {
            let value = self.fixed_argument(intrinsic, index, ty).unwrap_or_else(|| {
                params.push(format!("{} %a{index}", self.show(ty)));
                format!("%a{index}")
            });
            arguments.push(format!("{} {value}", self.show(ty)));
        }
        let call = format!("call {} {name}({})", self.show(ty), arguments.join(", "));
        self.line(format!("define void @caller({}) {{\n  {call}\n  ret void\n}}", params.join(", ")));
    }

    /// The argument of an intrinsic, if it is one that the caller's own parameter cannot be.
    fn fixed_argument(&mut self, intrinsic: Intrinsic, index: usize, ty: TypeId) -> Option<String> {
        Some(match self.ctx.types[ty] {
            Type::Token => "none".to_owned(),
            Type::X86Amx => "poison".to_owned(),
            Type::Metadata => {
                self.dice.pick(&["!{}", "!\"round.dynamic\"", "!\"fpexcept.strict\""]).to_owned()
            }
            Type::Int(bits) if intrinsic.is_immediate(index) => {
                self.dice.below(bits.min(16) as usize + 1).to_string()
            }
            _ if intrinsic.is_immediate(index) => "zeroinitializer".to_owned(),
            _ => return None,
        })
    }
}
