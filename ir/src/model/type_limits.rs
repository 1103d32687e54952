//! Checking that no type contains itself, and that each is within the limits.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::interner::Extent;
use crate::limits::Budget;
use crate::{Type, TypeId, Types};

impl Types {
    pub(super) fn measure(&self, id: TypeId) -> Extent {
        let extent = Extent::of(self[id].children().map(|child| self.extents[child.0 as usize]));
        if self[id].is_identified() { extent.named() } else { extent }
    }

    /// Says which limit a type breaks, not counting structures that got their bodies later.
    pub(crate) fn check_extent(&self, id: TypeId, budget: &Budget) -> Result<(), String> {
        self.extents[id.0 as usize].check("type", budget)
    }

    /// Finds a type that contains itself or breaks a limit, now that all structures have bodies.
    pub(crate) fn check_all(&mut self, budget: &Budget) -> Result<(), (TypeId, String)> {
        let mut checked = CheckedTypes::default();
        self.ids().try_for_each(|root| self.check_from(root, &mut checked, budget))
    }

    /// As [`Types::check_all`], for the parts of one type that are not `checked` yet.
    pub(crate) fn check_from(
        &mut self,
        root: TypeId,
        checked: &mut CheckedTypes,
        budget: &Budget,
    ) -> Result<(), (TypeId, String)> {
        let mut stack = SmallVec::<[(TypeId, bool); 16]>::from_slice(&[(root, false)]);
        while let Some((id, children_done)) = stack.pop() {
            let mark = &mut checked.marks[id];
            if children_done {
                *mark = Mark::Done;
                self.extents[id.0 as usize] = self.measure(id);
                self.check_extent(id, budget).map_err(|cause| (id, cause))?;
            } else if *mark == Mark::Open {
                return Err((id, "this structure contains itself".to_owned()));
            } else if *mark == Mark::New {
                *mark = Mark::Open;
                stack.push((id, true));
                if !(checked.is_by_value && matches!(self[id], Type::Target(_))) {
                    stack.extend(self[id].children().map(|child| (child, false)));
                }
            }
        }
        Ok(())
    }
}

/// The types that [`Types::check_from`] has passed.
#[derive(Default)]
pub(crate) struct CheckedTypes {
    marks: SecondaryMap<TypeId, Mark>,
    is_by_value: bool,
}

impl CheckedTypes {
    /// For checking only the parts that give a type its size. A target type's parameters do not.
    pub(crate) fn by_value() -> CheckedTypes {
        CheckedTypes { is_by_value: true, ..CheckedTypes::default() }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Mark {
    #[default]
    New,
    Open,
    Done,
}
