//! The dispatcher, through which every call goes.
