//! The run time of Spicekit applications: lifecycle, bean handles and settings.
