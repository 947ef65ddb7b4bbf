//! Faults of an account, which only its owner can mend, as providers and agents word them.

/// Many of these come as plain invalid requests or as rate limits, so only their words tell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AccountFault {
    NoCredit,
    PlanTooSmall,
    Disabled,
    TermsNotAccepted,
}

#[rustfmt::skip]
const WORDINGS: [(AccountFault, &[&str]); 4] = [
    (AccountFault::NoCredit, &[
        "credit balance is too low", "api usage limits", "usage credits are required", "requires usage credits",
        "extra usage is required", "out of credits", "insufficient credits", "insufficient balance",
        "hit your spend cap", "quota exceeded. check your plan",
    ]),
    (AccountFault::PlanTooSmall, &["with your chatgpt plan, upgrade"]),
    (AccountFault::Disabled, &["organization has been disabled", "disabled organization"]),
    (AccountFault::TermsNotAccepted, &["consumer terms"]),
];

impl AccountFault {
    /// `message` must be an error's, and never a model's own text.
    pub fn named_in(message: &str) -> Option<Self> {
        let message = message.to_lowercase();
        let is_named = |words: &[&str]| words.iter().any(|words| message.contains(words));
        WORDINGS.into_iter().find(|(_, words)| is_named(words)).map(|(fault, _)| fault)
    }

    /// `code` is the type or the code of an API's error.
    pub fn of_code(code: &str) -> Option<Self> {
        match code {
            "billing_error"
            | "insufficient_quota"
            | "credit_balance_exhausted"
            | "credits_required"
            | "enforced_spend_limit_reached" => Some(Self::NoCredit),
            "usage_not_included" => Some(Self::PlanTooSmall),
            _ => None,
        }
    }

    pub fn remedy(self) -> &'static str {
        match self {
            Self::NoCredit => {
                "add credit to the account that this agent bills, or raise its spending limit"
            }
            Self::PlanTooSmall => "upgrade the account's plan, or give this agent an API key",
            Self::Disabled => {
                "have the provider or your administrator restore the account, or use another"
            }
            Self::TermsNotAccepted => {
                "accept the provider's terms, on its website or in a session of your own"
            }
        }
    }
}
