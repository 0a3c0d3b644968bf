//! Words that say what a number near them is.

/// What a word suggests.
#[derive(Clone, Copy)]
pub enum Cue {
    /// Names a phone.
    Phone,
    /// Goes with a phone number in prose, but is common in code too.
    Calling,
    Card,
    Ssn,
    Mail,
    Network,
    /// Goes with a version, a section or an object identifier.
    Version,
    /// Names some other number, or a unit.
    Other,
}

impl Cue {
    pub(super) fn bit(self) -> u16 {
        1 << self as u16
    }
}

/// The bit of this word's cue, or none.
pub fn of_word(word: &str) -> u16 {
    let mut buffer = [0; 16];
    let Some(lower) = buffer.get_mut(..word.len()) else {
        return 0;
    };
    lower.copy_from_slice(word.as_bytes());
    lower.make_ascii_lowercase();
    let cue = match &*lower {
        b"phone" | b"phones" | b"telephone" | b"tel" | b"mobile" | b"cellphone" | b"fax"
        | b"landline" | b"hotline" | b"whatsapp" | b"sms" | b"msisdn" | b"voicemail"
        | b"telefon" | b"telefono" | b"telefone" | b"telefoon" | b"fono" | b"mobil" | b"movil"
        | b"celular" | b"cellulare" | b"tlf" | b"puhelin" | b"phonenumber" | b"handynummer"
        | b"telefonnummer" | b"rufnummer" | b"mobilnummer" | b"faxnummer" | b"festnetz"
        | b"telefoonnummer" | b"mobiel" | b"telemovel" | b"viber" => Cue::Phone,
        b"call" | b"calls" | b"called" | b"calling" | b"ring" | b"dial" | b"dialed"
        | b"dialled" | b"text" | b"texts" | b"texted" | b"reach" | b"reached" | b"contact"
        | b"contacted" | b"answer" | b"answering" | b"message" | b"messages" | b"cell"
        | b"desk" | b"office" | b"home" | b"work" | b"number" | b"ph" | b"mob" | b"handy"
        | b"appelez" | b"llame" | b"anrufen" | b"ruf" | b"rufen" | b"erreichbar" | b"nummer"
        | b"numero" | b"llamame" | b"llamar" | b"chiamami" | b"chiama" | b"ligue"
        | b"joignable" | b"bel" => Cue::Calling,
        b"card" | b"cards" | b"cc" | b"ccn" | b"credit" | b"debit" | b"creditcard" | b"visa"
        | b"mastercard" | b"amex" | b"maestro" | b"jcb" | b"unionpay" | b"diners" | b"pan"
        | b"cardnumber" | b"cvv" | b"cvc" | b"payment" | b"pay" | b"charged" | b"billing"
        | b"kreditkarte" | b"carte" | b"tarjeta" => Cue::Card,
        b"ssn" | b"ssns" | b"social" | b"itin" | b"taxpayer" => Cue::Ssn,
        b"mail" | b"email" | b"mailto" => Cue::Mail,
        b"ip" | b"ips" | b"ipv" | b"addr" | b"address" | b"addresses" | b"host" | b"hostname"
        | b"server" | b"dns" | b"nameserver" | b"gateway" | b"proxy" | b"ping" | b"ssh"
        | b"inet" | b"client" | b"remote" | b"peer" | b"forwarded" | b"connect" => Cue::Network,
        b"version" | b"versions" | b"ver" | b"release" | b"build" | b"firmware" | b"section"
        | b"sections" | b"sec" | b"clause" | b"chapter" | b"oid" | b"rfc" | b"spec" => Cue::Version,
        b"id" | b"order" | b"invoice" | b"ticket" | b"issue" | b"serial" | b"isbn" | b"issn"
        | b"license" | b"licence" | b"zip" | b"postal" | b"account" | b"tracking" | b"run"
        | b"job" | b"pid" | b"seed" | b"size" | b"bytes" | b"ms" | b"ns" | b"seconds"
        | b"timestamp" | b"line" | b"lines" | b"times" | b"rows" | b"tokens" | b"prime"
        | b"total" | b"range" | b"error" | b"usd" | b"eur" => Cue::Other,
        _ => return 0,
    };
    cue.bit()
}

/// The bits of the cues that are not one ASCII word.
pub fn of_fragments(text: &str) -> u16 {
    const WORDS: [(Cue, &[&str]); 3] = [
        (
            Cue::Phone,
            &[
                "电话",
                "電話",
                "手机",
                "手機",
                "传真",
                "携帯",
                "전화",
                "елефон",
                "Tél",
                "tél",
                "óvil",
                "óvel",
                "éfono",
                "座机",
                "휴대폰",
            ],
        ),
        (
            Cue::Calling,
            &["úmero", "uméro", "lámame", "lámanos", "омер", "звон", "Звон", "번호", "号码"],
        ),
        (Cue::Card, &["卡号", "用卡", "行卡", "カード", "카드", "карт"]),
    ];
    // Its capitals would part it.
    let brand = if text.contains("WhatsApp") { Cue::Phone.bit() } else { 0 };
    if text.is_ascii() {
        return brand;
    }
    let present = WORDS.iter().filter(|(_, words)| words.iter().any(|word| text.contains(word)));
    present.fold(brand, |bits, (cue, _)| bits | cue.bit())
}
