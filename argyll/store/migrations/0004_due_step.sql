-- The Step whose work a due row is, so that workers can share their time among Steps.
-- NULL for other rows, and for those that the first release wrote.
ALTER TABLE due ADD COLUMN step text COLLATE "C";
