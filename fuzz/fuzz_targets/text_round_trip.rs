//! See [`bcforge_fuzz::properties::text_round_trip`].
#![cfg_attr(fuzzing, no_main)]

bcforge_fuzz::target!(text_round_trip);
