//! Tests of the public interface.

mod algebra;
mod annotations;
mod classify;
mod corpus;
mod cubelib;
mod cubepl;
mod dialects;
mod faults;
mod generated;
mod matrices;
mod properties;
mod queries;
mod raw;
mod remap;
mod scale;
mod score;
mod support;
mod tuples;
