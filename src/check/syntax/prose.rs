//! What can be said of text that is not JSON: it is blank, or an apology.

use std::sync::LazyLock;

use regex::Regex;

/// A refusal says so at once: within this many bytes.
const OPENING: usize = 240;

/// In lower case, one language a line.
const APOLOGIES: &str = "
i'm sorry|i am sorry|sorry, i |sorry, but|sorry but|sorry, this|sorry, that|i apologi|my apologies|i'm afraid|as an ai
i can't|i cannot|i can not|i won't|i will not|i'm unable|i am unable|i'm not able|i am not able|i'm not allowed
i must decline|i have to decline|i must refuse|i refuse|i don't feel comfortable|i do not feel comfortable|not comfortable
unable to assist|unable to help|unable to comply|can't help with|cannot help with|can't assist|cannot assist|cannot comply
désolé|je ne peux pas|je ne suis pas en mesure|je regrette|je m'excuse|je ne peux malheureusement
tut mir leid|entschuldigung|leider kann ich|kann ich nicht|kann ich leider|ich kann leider|ich kann dabei nicht|nicht helfen
lo siento|lo lamento|no puedo|no me es posible
desculp|sinto muito|lamento, |não posso
mi dispiace|spiacente|non posso|non sono in grado
het spijt me|ik kan niet|kan ik niet|niet helpen
przepraszam|przykro mi|nie mogę
jag kan inte|kan jag inte|jeg kan ikke|beklager|tyvärr kan
üzgünüm|yardımcı olamam|yardımcı olamıyorum
извините|простите|я не могу|не могу помочь|вибачте|я не можу
maaf, |saya tidak bisa|saya tidak dapat|xin lỗi|tôi không thể
抱歉|对不起|對不起|我无法|我無法|我不能
申し訳|お手伝いできません|お答えできません|対応できません|お応えできません
죄송|도와드릴 수 없|제공할 수 없
عذرًا|عذراً|آسف|لا يمكنني|لا أستطيع
मुझे खेद|क्षमा करें|माफ़ करें|नहीं कर सकता
ขออภัย|מצטער|λυπάμαι";

/// White space, or a character that has no width.
pub fn is_invisible(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}

pub fn is_blank(text: &str) -> bool {
    text.chars().all(is_invisible)
}

pub fn is_apology(text: &str) -> bool {
    static PHRASES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&APOLOGIES.trim_start().replace('\n', "|")).expect("the phrases are plain words"));
    PHRASES.is_match(&text[..text.floor_char_boundary(OPENING)].to_lowercase().replace('’', "'"))
}
