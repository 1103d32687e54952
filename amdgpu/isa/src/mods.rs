//! Modifiers that take no room in the many instructions that have none.

use std::hash::{Hash, Hasher};
use std::ops::{Deref, DerefMut};

use crate::{Effects, Modifiers, Op};

/// Acts as a [`Modifiers`]. It is put on the heap when it is first changed.
#[derive(Clone, Debug, Default)]
pub struct Mods(Option<Box<Modifiers>>);

impl Mods {
    /// [`Op::default_modifiers`]. Only packed operations imply any, so for the others this compares no fields.
    #[inline]
    pub fn implied_by(op: Op) -> Mods {
        if op.effects().contains(Effects::PACKED) { op.default_modifiers().into() } else { Mods::default() }
    }

    /// Whether all have their defaults. This is quick if none was ever changed.
    #[inline]
    pub fn are_default(&self) -> bool {
        self.0.as_deref().is_none_or(|mods| *mods == Modifiers::DEFAULT)
    }
}

impl From<&Modifiers> for Mods {
    fn from(mods: &Modifiers) -> Mods {
        Mods((*mods != Modifiers::DEFAULT).then(|| Box::new(*mods)))
    }
}

impl Deref for Mods {
    type Target = Modifiers;

    #[inline]
    fn deref(&self) -> &Modifiers {
        self.0.as_deref().unwrap_or(&Modifiers::DEFAULT)
    }
}

impl DerefMut for Mods {
    fn deref_mut(&mut self) -> &mut Modifiers {
        self.0.get_or_insert_default()
    }
}

impl PartialEq for Mods {
    fn eq(&self, other: &Mods) -> bool {
        (self.0.is_none() && other.0.is_none()) || **self == **other
    }
}

impl Eq for Mods {}

impl Hash for Mods {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}
