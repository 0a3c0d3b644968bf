//! The kinds of value.

/// A kind of personal data or secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// An e-mail address.
    Email,
    /// A phone number.
    Phone,
    /// A payment card number.
    Card,
    /// An international bank account number.
    Iban,
    /// A US social security number.
    Ssn,
    /// A Chinese resident identity number.
    ChineseId,
    /// A public IPv4 or IPv6 address.
    Ip,
    /// A service's key.
    ApiKey,
    /// An access token.
    Token,
    /// A private key in PEM or PGP armour.
    PrivateKey,
    /// A password.
    Password,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 11] = [
        Self::Email,
        Self::Phone,
        Self::Card,
        Self::Iban,
        Self::Ssn,
        Self::ChineseId,
        Self::Ip,
        Self::ApiKey,
        Self::Token,
        Self::PrivateKey,
        Self::Password,
    ];

    /// The name in a placeholder, such as `API_KEY`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Email => "EMAIL",
            Self::Phone => "PHONE",
            Self::Card => "CARD",
            Self::Iban => "IBAN",
            Self::Ssn => "SSN",
            Self::ChineseId => "CHINESE_ID",
            Self::Ip => "IP",
            Self::ApiKey => "API_KEY",
            Self::Token => "TOKEN",
            Self::PrivateKey => "PRIVATE_KEY",
            Self::Password => "PASSWORD",
        }
    }

    /// The kind of this name, in any case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name))
    }

    /// Whether a value of this kind grants access to something.
    pub fn is_secret(self) -> bool {
        matches!(self, Self::ApiKey | Self::Token | Self::PrivateKey | Self::Password)
    }
}
