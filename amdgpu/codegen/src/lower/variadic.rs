//! Variable arguments. The caller lays them out in its frame, each at a multiple of four bytes, and passes
//! their flat address after the fixed ones. That address is all that a `va_list` holds.

use bcforge_ir::{self as ir, AttrKind, AttrListId};
use smallvec::smallvec;

use super::Lowerer;
use super::intrinsic::{Lowering, Site};
use crate::abi::space;
use crate::error::Result;
use crate::lir::Words;

const SLOT_ALIGN: u64 = 4;

impl Lowerer<'_> {
    /// Stores the arguments from position `first` on, and returns their address.
    pub(super) fn store_variable_arguments(
        &mut self,
        args: &[ir::Value],
        first: usize,
        attributes: AttrListId,
    ) -> Result<Words> {
        let pointee = |index: usize| self.ctx.attributes.of_param(attributes, index).ty(AttrKind::ByVal);
        let size = |index: usize| {
            self.program
                .layout
                .alloc_size(&self.ctx.types, pointee(index).unwrap_or(self.type_of(args[index])))
        };
        let slots: Vec<(usize, u64, bool)> =
            (first..args.len()).map(|index| (index, size(index), pointee(index).is_some())).collect();
        let total =
            slots.iter().fold(0u64, |end, slot| end.saturating_add(slot.1.next_multiple_of(SLOT_ALIGN)));
        let start = self.frame_object(total, SLOT_ALIGN)?;
        let mut at = start.clone();
        for (index, size, is_copied) in slots {
            if is_copied {
                self.copy_pointee(args[index], &at, size as u32, 1)?;
            } else {
                let words = self.value(args[index])?;
                self.store_value(&at, self.type_of(args[index]), &words)?;
            }
            at = self.b.advance_by(&at, size.next_multiple_of(SLOT_ALIGN));
        }
        Ok(smallvec![start.words[0], self.aperture(space::PRIVATE)])
    }

    pub(super) fn variadic_intrinsic(&mut self, name: &str, site: Site<'_>) -> Lowering {
        let address = match name {
            "va_start" if !self.frame.variable_arguments.is_empty() => self.frame.variable_arguments.clone(),
            "va_copy" => {
                let source = self.pointer(site.args[1], SLOT_ALIGN)?;
                self.b.load_bytes(&source, 8)
            }
            _ => return Ok(None),
        };
        let list = self.pointer(site.args[0], SLOT_ALIGN)?;
        self.b.store_bytes(&list, &address, 8);
        Ok(Some(Words::new()))
    }
}
