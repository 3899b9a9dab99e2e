import type { ReactNode } from "react";
import { ChatList } from "./chat-list";
import "./style.css";

export const metadata = { title: "Chat" };

export default function Layout({ children }: { children: ReactNode }) {
  return (
    <html lang="en">
      <body>
        <ChatList />
        {children}
      </body>
    </html>
  );
}
