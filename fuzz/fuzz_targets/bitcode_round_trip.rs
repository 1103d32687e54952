//! See [`bcforge_fuzz::properties::bitcode_round_trip`].
#![cfg_attr(fuzzing, no_main)]

bcforge_fuzz::target!(bitcode_round_trip);
