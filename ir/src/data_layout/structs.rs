//! The layouts of structures, kept so that each is worked out once and not for every use.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hashbrown::HashMap;

use super::{DataLayout, Measure};
use crate::TypeId;

#[derive(Clone, Debug)]
pub(super) struct StructLayout {
    pub measure: Measure,
    pub offsets: Arc<[u64]>,
}

/// The layouts under the data layout that was last asked about. It lives with the types, whose handles it holds.
#[derive(Debug, Default)]
pub(crate) struct StructLayouts(Mutex<Known>);

#[derive(Debug, Default)]
struct Known {
    data_layout: String,
    structs: HashMap<TypeId, StructLayout>,
}

/// A copy starts empty.
impl Clone for StructLayouts {
    fn clone(&self) -> StructLayouts {
        StructLayouts::default()
    }
}

impl StructLayouts {
    /// `lay_out` runs without the lock, since it asks about inner structures.
    pub(super) fn recall(
        &self,
        rules: &DataLayout,
        ty: TypeId,
        lay_out: impl FnOnce() -> StructLayout,
    ) -> StructLayout {
        if let Some(known) = self.under(rules).structs.get(&ty) {
            return known.clone();
        }
        let layout = lay_out();
        self.under(rules).structs.insert(ty, layout.clone());
        layout
    }

    fn under(&self, rules: &DataLayout) -> MutexGuard<'_, Known> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if known.data_layout != rules.text {
            *known = Known { data_layout: rules.text.clone(), structs: HashMap::new() };
        }
        known
    }
}

#[cfg(test)]
mod tests {
    use crate::{DataLayout, Name, TypeId, Types};

    #[test]
    fn each_data_layout_gets_its_own_answer() {
        let mut types = Types::default();
        let pair = types.structure(&[TypeId::I8, TypeId::I64], false);
        for (text, offset) in [("", 4), ("i64:64", 8), ("i64:16", 2), ("", 4)] {
            let rules: DataLayout = text.parse().unwrap();
            assert_eq!(*rules.field_offsets(&types, pair), [0, offset]);
            assert_eq!(rules.alloc_size(&types, pair), offset + 8);
        }
    }

    #[test]
    fn a_late_body_changes_the_structures_around_it() {
        let (mut types, rules) = (Types::default(), DataLayout::default());
        let inner = types.new_struct(Name::EMPTY);
        let outer = types.structure(&[inner, TypeId::I8], false);
        assert_eq!(rules.alloc_size(&types, outer), 1);
        types.set_fields(inner, &[TypeId::I32], false);
        assert_eq!(*rules.field_offsets(&types, outer), [0, 4]);
    }
}
