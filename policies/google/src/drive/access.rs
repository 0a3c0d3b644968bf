//! What each tool does to a file.

#[derive(Clone, Copy)]
pub enum Access {
    Read,
    Create,
    Comment,
    Write,
    Unknown,
}

impl Access {
    pub fn of(tool: &str) -> Self {
        match tool {
            "docs_document_get"
            | "docs_document_list"
            | "docs_document_inspect_structure"
            | "docs_document_export"
            | "docs_document_export_as_markdown"
            | "docs_document_search"
            | "drive_search"
            | "drive_file_get"
            | "drive_file_list"
            | "drive_file_export"
            | "drive_comment_list"
            | "drive_comment_get"
            | "sheets_search"
            | "sheets_spreadsheet_get"
            | "sheets_values_get"
            | "sheets_values_batch_get"
            | "sheets_grid_data_get"
            | "slides_search"
            | "slides_presentation_get"
            | "slides_page_get" => Self::Read,
            "docs_document_create"
            | "docs_document_create_from_markdown"
            | "drive_file_create"
            | "sheets_spreadsheet_create"
            | "slides_presentation_create" => Self::Create,
            "drive_comment_create" | "drive_comment_reply_create" => Self::Comment,
            "docs_document_batch_update"
            | "docs_document_edit_section"
            | "docs_document_apply_template_styles"
            | "drive_file_update"
            | "drive_file_delete"
            | "drive_file_copy"
            | "sheets_values_update"
            | "sheets_values_append"
            | "sheets_spreadsheet_batch_update"
            | "slides_presentation_batch_update" => Self::Write,
            _ => Self::Unknown,
        }
    }
}
