//! The forms of request that are known to be small. An opening such as "show" or "convert" proves
//! nothing alone, so each comes with what must follow it.

use crate::phrases::{after, after_one, has_one};

/// The most words in a small request. Each Chinese character is half of one.
const MAX_WORDS: usize = 12;

/// A second clause, a condition, a judgement, something to invent, or a large scope.
const DOUBTS: &str = "and|or|but|so|if|unless|while|without|until|because|whether|that is|that can|\
    can|could|should|would|might|must|best|better|worse|fast*|efficien*|safe*|correct*|possib*|\
    improv*|reduc*|lower*|avoid*|caus*|happen*|going on|missing|differen*|complexity|bottleneck*|\
    scal*|how to|how i|how we|way|ways|approach*|strateg*|solution*|solve*|problem*|issue*|unused|\
    example*|all|project*|repo|repos|repository|app|application|system|\
    如何|怎么|怎样|应该|能否|能不能|是否|如果|或者|以及|和|并|最好|更好|改进|复杂度|瓶颈|区别|问题|写|\
    所有|项目|仓库|系统";

const QUESTIONS: &str = "what is|what s|what are|what does|what time|what version|what branch|\
    which|who|when|where|how many|how much|how do you say|is there|define|spell|say";

const COMMANDS: &str = "ls|pwd|cat|git status|git log|git diff|commit|bump|add a comment";

/// These are small when their object exists already.
const ON_EXISTING: &str = "show me|show|list|print|display|open|read|count|run|format|rename";
const NOT_EXISTING: &str = "a|an|some|how|what|which|where|any|code|possible";

const LANGUAGES: &str = "english|chinese|french|german|spanish|italian|portuguese|dutch|russian|\
    japanese|korean|arabic|hindi|英文|英语|中文|汉语|日文|日语|韩语|法语|德语|俄语|西班牙语";

/// Signs that may stand anywhere.
const SIGNS: &str = "typo*|spelling|是什么|什么是|什么意思|在哪|哪个|多少|几个|几点|是谁|列出|显示|\
    查看|打印|打开|重命名|改名|格式化|运行|错别字|拼写";

/// Whether these normalised words are one short request of a known form.
pub fn is_small(request: &str) -> bool {
    let has_any = |list: &str| has_one(request, list);
    let halves = request.split(' ').map(|word| if word.is_ascii() { 2 } else { 1 });
    if halves.sum::<usize>() > 2 * MAX_WORDS || has_any(DOUBTS) {
        return false;
    }
    if has_any("translate|翻译") {
        return has_any(LANGUAGES);
    }
    // An amount goes into other units.
    if let Some(object) = after(request, "convert") {
        let mut words = object.split(' ');
        return words.next().is_some_and(|amount| amount.parse::<u64>().is_ok())
            && words.count() <= 4;
    }
    if let Some(object) = after_one(request, ON_EXISTING) {
        return after_one(object, NOT_EXISTING).is_none();
    }
    after_one(request, QUESTIONS).or(after_one(request, COMMANDS)).is_some() || has_any(SIGNS)
}
