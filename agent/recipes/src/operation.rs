//! The general operations: what each is called, what it takes, and what a recipe may tell it.

use tabclaw_protocol::declare::Param;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    ListVariants,
    PickVariant,
    FindCheckout,
    ListVenues,
    ListShowtimes,
    OpenShowtime,
    ReadSeats,
    PickSeats,
    CloseNotice,
}

use Operation::*;

impl Operation {
    pub const ALL: [Self; 9] = [
        ListVariants,
        PickVariant,
        FindCheckout,
        ListVenues,
        ListShowtimes,
        OpenShowtime,
        ReadSeats,
        PickSeats,
        CloseNotice,
    ];

    /// Also the name of its general recipe.
    pub fn name(self) -> &'static str {
        match self {
            ListVariants => "list_variants",
            PickVariant => "pick_variant",
            FindCheckout => "find_checkout",
            ListVenues => "list_venues",
            ListShowtimes => "list_showtimes",
            OpenShowtime => "open_showtime",
            ReadSeats => "read_seats",
            PickSeats => "pick_seats",
            CloseNotice => "close_notice",
        }
    }

    /// Each as `table.key`. Operations that read the same kind of page have the same ones.
    pub fn settings(self) -> impl Iterator<Item = &'static str> + Clone {
        let names = match self {
            ListVariants | PickVariant => {
                "selectors.choice words.group words.sold_out classes.selected classes.sold_out patterns.choice"
            }
            FindCheckout => "selectors.control words.pay words.submit classes.button",
            ListVenues => {
                "selectors.item selectors.name selectors.address selectors.price selectors.distance \
                 patterns.id patterns.address patterns.price patterns.distance"
            }
            ListShowtimes | OpenShowtime => {
                "selectors.show words.book words.sold_out words.today words.tomorrow words.months classes.selected \
                 classes.sold_out patterns.id patterns.date patterns.day patterns.film patterns.arrival patterns.login"
            }
            ReadSeats | PickSeats => {
                "selectors.seat selectors.price words.taken words.confirm words.screen \
                 classes.free classes.selected classes.taken classes.gap classes.button"
            }
            CloseNotice => "selectors.notice words.close words.acknowledge classes.close patterns.lone_gap",
        };
        names.split(' ')
    }

    /// The fields and result codes that a recipe may rename.
    pub fn fields(self) -> impl Iterator<Item = &'static str> + Clone {
        let names = match self {
            ListVariants | PickVariant => {
                "found variants text group index selected soldOut not_in_list ambiguous sold_out click_no_effect"
            }
            FindCheckout => "form control text index disabled frame single_page two_phase_submit iframe not_found",
            ListVenues => "count venues index id name address price distance distKm href not_found",
            ListShowtimes | OpenShowtime => {
                "count shows id time timeMin passed soldOut title href index date film passedCount url \
                 date_not_found not_found ambiguous sold_out redirected_to_login not_reached"
            }
            ReadSeats | PickSeats => {
                "availableCount rowCount rows row count seats seat index map selectedNow price confirm text centerX \
                 chosenRow no_seat_map no_selectable_seats no_row_found no_room click_no_effect"
            }
            CloseNotice => "modal text none closed lone_gap left_open click_no_effect",
        };
        names.split(' ')
    }

    pub fn params(self) -> Vec<Param> {
        let text = |name, about| Param::new::<Option<String>>(name, about);
        let group = || text("group", "Which kind of choice, such as size or colour; else all");
        let date = || text("date", "today, tomorrow or YYYYMMDD").default("today");
        let film = || text("film", "Only this film: its id, or words of its title");
        match self {
            ListVariants => vec![group()],
            PickVariant => vec![text("variant", "The choice as the page writes it, such as 43").required(), group()],
            ListVenues => vec![Param::new::<u32>("limit", "The most to list").default(10).within(1, 50)],
            ListShowtimes => vec![date(), film()],
            OpenShowtime => vec![text("time", "Its start, as HH:MM").required(), date(), film()],
            PickSeats => vec![
                Param::new::<u32>("count", "How many seats side by side, at most 10").default(1),
                text("row_hint", "middle, front, back, or a row's number counted from the screen").default("middle"),
                text("col_hint", "center, left, right, or the first seat's number counted from the left")
                    .default("center"),
            ],
            FindCheckout | ReadSeats | CloseNotice => Vec::new(),
        }
    }
}
